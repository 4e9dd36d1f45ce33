# yaml-language-server: $schema=/usr/share/stile/stile.schema.json
# After an edit: systemctl reload stile. The manual and examples are in /usr/share/doc/stile/.

listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000

# The service can write only in these two folders.
data_dir: /var/lib/stile
access_log: /var/log/stile/access.log

# keys:
#   phone: {param: phone, as: phone, region: US}
#
# rules:
#   sms-per-phone:
#     path: /sms/send
#     key: phone
#     quota: 3 per 24h
#     charge: success
