# SMS codes with no app code: stile makes a 6-digit code, limits the sends and checks the answer.
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000

keys:
  phone: {param: phone_number, as: phone, region: CN}

rules:
  three-codes-a-day:
    path: /CodeSenderServlet
    methods: POST
    key: phone
    quota: 3 per 24h
    window: fixed                 # the 24 hours start with the first code
    charge: success               # a code that was not sent is not counted
    refuse: {status: 200, type: text/plain, body: "limit"}

  send-code:
    path: /CodeSenderServlet
    methods: POST
    key: phone
    # `console` logs the code. To send it, use `app`, or an SMS provider's {url, headers, form}.
    send_code: {deliver: console, digits: 6, valid: 120s}
    accept: {status: 200, type: text/plain, body: "true"}
    refuse: {status: 200, type: text/plain, body: "limit"}

  verify-code:
    path: /CodeVerifyServlet
    methods: POST
    key: phone
    check_code: {from: send-code, param: verify_code}
    accept: {status: 200, type: text/plain, body: "true"}
    refuse: {status: 200, type: text/plain, body: "false"}
