# Keeps bots from running up the bill of an app that sends its own SMS.
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000

keys:
  phone: {param: phone_number, as: phone, region: CN}

rules:
  countries-served:
    path: /sms/send
    methods: POST
    deny: true
    unless: {phone: [CN, HK, SG]}

  sms-per-phone:
    path: /sms/send
    methods: POST
    key: phone
    quota: [1 per 60s, 5 per 24h]
    charge: success

  phones-per-address:
    path: /sms/send
    methods: POST
    key: ip
    distinct: 3 per 24h
    of: phone

  daily-spend:
    path: /sms/send
    methods: POST
    quota: 1000 per day           # no `key`: everyone together. Your budget divided by the price of one SMS
    window: calendar
    charge: success
