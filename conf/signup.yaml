# One account for each email, for ever. Load existing accounts with `stile import`.
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000

keys:
  email: {param: email, as: email, missing: skip}   # the app reports a missing email itself

rules:
  one-account-per-email:
    path: /set/put
    methods: POST
    key: email
    once: forever
    wait: 5s                      # a duplicate takes over if the first attempt fails
    success: {json: {code: 0}}    # the app answers 200 either way; any other code frees the email
    refuse: {status: 200, body: {code: -1, msg: "用户邮箱已存在", data: null}}
