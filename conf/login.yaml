# Brute-force protection for a login form. Only wrong passwords count.
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000

keys:
  user: {param: username}

rules:
  guesses-per-account:
    path: /login
    exact: true                   # or a success at /login/forgot would clear the count
    methods: POST
    key: user
    quota: 5 per 15m
    charge: failure
    failure: {status: [401, 403]} # how the app says "wrong password"
    success_clears: true          # the right password forgets the typos before it
    ban: 15m

  # One address that tries many accounts. Its own successful logins clear nothing.
  guesses-per-address:
    path: /login
    methods: POST
    key: ip
    quota: 20 per hour
    charge: failure
    failure: {status: [401, 403]}
    ban: 1h
