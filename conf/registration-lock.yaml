# The app looks a name up and then inserts it. A lock keeps a second request out of the gap between.
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000

keys:
  name: {param: userName}

rules:
  one-registration-at-a-time:
    path: /login
    methods: POST
    key: name
    concurrent: 1
    lease: 2s                     # renewed while the app works; lapses if the gateway dies
    refuse: {status: 200, body: {code: 500, msg: "用户信息已存在"}}
