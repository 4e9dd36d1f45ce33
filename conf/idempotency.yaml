# The Idempotency-Key header for an API that has none: a retry gets the first reply again.
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000

keys:
  caller: {header: Authorization}
  idempotency-key: {header: Idempotency-Key, missing: skip}   # `refuse` makes the header required

rules:
  one-payment-per-key:
    path: /payments
    methods: POST
    key: [caller, idempotency-key]   # two callers may pick the same key
    once: 24h
    replay_to: caller                # 409 while the first is under way, 422 if the retry differs
