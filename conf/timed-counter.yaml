# Five of each operation a minute for each user. Whoever goes over must pause for a whole minute.
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000

keys:
  user: {param: user_id}
  operation: {param: operation_type}

rules:
  five-a-minute:
    path: /operation
    methods: [GET, POST]
    key: [user, operation]
    quota: 5 per 60s
    window: fixed
    ban: 60s
    ban_restarts: true            # every attempt over the limit starts the 60 s again
    refuse: {status: 200, type: "text/plain; charset=utf-8", body: "操作次數過多，請稍後再試"}
