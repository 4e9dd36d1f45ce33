# A poll: one vote for each address in 24 hours, and ten addresses a day.
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000
timezone: Asia/Shanghai           # where the calendar day begins

# `ip` is the client's real address. If a trusted caller passes the voter's address in an `ip`
# parameter, define this key and write `voter` for `ip` below. A browser can send any value there.
#
# keys:
#   voter: {param: ip, as: ip}

rules:
  one-vote-each:
    path: /vote/submit
    methods: POST
    key: ip
    quota: 1 per 24h
    window: fixed
    charge: success               # a ballot that the app rejects can be cast again
    success: {contains: "投票成功!"}
    refuse: {status: 200, type: "text/plain; charset=utf-8", body: "您已經投過票了!"}

  ten-voters-a-day:
    path: /vote/submit
    methods: POST
    distinct: 10 per day          # no `key`: all voters are counted together
    of: ip
    window: calendar
    refuse: {status: 200, type: "text/plain; charset=utf-8", body: "您今天的投票數已經用盡!"}

  # Keeps one address's votes in single file, also if you raise the quota above.
  one-vote-at-a-time:
    path: /vote/submit
    methods: POST
    key: ip
    concurrent: 1
    wait: 5s
