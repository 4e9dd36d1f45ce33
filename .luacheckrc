std = 'lua51'
max_line_length = 120

-- rules/script.cpp fills these in, or declares them in front of the engine and the kinds.
files['rules'] = {
  read_globals = {
    'PASS', 'REFUSE', 'WAIT', 'FAILED', 'REPEAT', 'FOREVER', 'KEPT', 'REPEAT_STEP', 'LIMITS_STEP', 'NO_STEP',
    'ADMIT', 'PEEK', 'INSPECT', 'FORGET', 'MARK', 'RENEW', 'UNDELIVERED', 'SUCCESS', 'FAILURE', 'UNKNOWN',
    'pack', 'unpack_from', 'sub', 'byte', 'use', 'now', 'action',
  },
}
-- Only the engine talks to Redis and sets the clock.
files['rules/engine.lua'] = {read_globals = {'redis', 'KEYS', 'ARGV'}, globals = {'now'}}

-- Scripts for wrk and nginx.
files['bench'] = {std = 'ngx_lua', globals = {'wrk', 'setup', 'init', 'delay', 'request', 'response', 'done'}}
