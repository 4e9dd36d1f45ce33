# A double click on "Pay" places one order, and both clicks get its confirmation page.
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000

keys:
  session: {cookie: session}      # the app's session cookie

rules:
  one-order-per-click:
    path: /checkout
    methods: POST
    key: [session, request]       # the same form from the same visitor
    once: 10s
    wait: 30s                     # the second click waits for the first one's reply
    replay_to: session            # and gets a copy, since a browser shows the last click's reply
