# What scripts/demo runs, in front of demo/app.py. The other files here hold one use case each.
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000

# This token is public and only for the demo. Elsewhere, write token: "${STILE_ADMIN_TOKEN}".
admin: {listen: 127.0.0.1:8081, token: demo-token-not-a-secret}

keys:
  phone: {param: phone_number, as: phone, region: CN}
  email: {param: email, as: email}
  voter: {param: ip, as: ip}      # lets one browser play many voters; a real poll uses the built-in `ip`
  user: {param: user_id}
  operation: {param: operation_type}
  name: {param: userName}

rules:
  # Two paths to try with curl.
  sms-per-phone:
    path: /sms/send
    methods: POST
    key: phone
    quota: 3 per 24h
    charge: success
  sms-per-ip:
    path: /sms/send
    methods: POST
    key: ip
    quota: 20 per hour
  one-account-per-email:
    path: /signup
    methods: POST
    key: email
    once: forever
    success: {status: 200-299}    # a sign-up that the app rejects frees the email

  # The demo page: SMS code.
  three-codes-a-day:
    path: /CodeSenderServlet
    methods: POST
    key: phone
    quota: 3 per 24h
    window: fixed
    charge: success
  send-code:
    path: /CodeSenderServlet
    methods: POST
    key: phone
    send_code: {deliver: app, valid: 120s}
  verify-code:
    path: /CodeVerifyServlet
    methods: POST
    key: phone
    check_code: {from: send-code, param: verify_code}

  # The demo page: vote.
  one-vote-each:
    path: /vote/submit
    methods: POST
    key: voter
    quota: 1 per 24h
    window: fixed
    charge: success
  ten-voters-a-day:
    path: /vote/submit
    methods: POST
    distinct: 10 per day
    of: voter
    window: calendar
  one-vote-at-a-time:
    path: /vote/submit
    methods: POST
    key: voter
    concurrent: 1
    wait: 5s

  # The demo page: sign-up.
  one-sign-up-per-email:
    path: /set/put
    methods: POST
    key: email
    once: forever
    success: {json: {code: 0}}

  # The demo page: timed counter.
  five-a-minute:
    path: /operation
    methods: POST
    key: [user, operation]
    quota: 5 per 60s
    window: fixed
    ban: 60s
    ban_restarts: true

  # The demo page: registration lock.
  one-registration-at-a-time:
    path: /login
    methods: POST
    key: name
    concurrent: 1
    lease: 2s
