-- Runs a batch of requests: one MGET for all, then each in turn, which tests all its records before it writes any.
-- Times are in milliseconds. script.cpp puts the constants and the kinds' modules in front of this file.
--
-- KEYS       one record per op
-- ARGV[1]    the deadline and a test's clock, each 0 for none
-- ARGV[2]    the jobs, each a rule and an action: module, action, step, is shadow, survives a guard's refusal, settings
-- ARGV[3]    each op's job in 16 bits, negative if its request has more ops
-- ARGV[4...] each op's argument; empty ones at the end are left out
-- Reply      the time and each op's answer, packed; then the texts that answers point to. An answer is a byte for its
--            result, then any of: 'n' and three numbers, 't' and its text's place, 'u' if it passed but is unwritten,
--            'f' if an op other than an admit found a record
--
-- A module takes an action and a rule's settings, and returns the function for that action. None calls Redis.
--   ADMIT        (record, argument)                -> result, new record, expiry, three numbers, text
--   an outcome   (record, argument, when admitted) -> new record, expiry
--   RENEW, MARK  (record, argument)                -> new record, expiry
--   INSPECT      (record)                          -> numbers
-- A record is a string, or false if there is none. A new record of nil changes nothing, and an expiry of nil keeps the
-- one that the record has.

local REPEAT_STEP, LIMITS_STEP, NO_STEP = 1, 2, 99
local KEYS, ARGV, call, rep = KEYS, ARGV, redis.call, string.rep

local deadline
deadline, now = unpack_from('<dd', ARGV[1])
if now == 0 then
  local time = call('TIME')
  now = time[1] * 1000 + math.floor(time[2] / 1000)
end
-- The gateway has given up on this call and told its clients so.
if deadline > 0 and now > deadline then return {} end

local jobs = {}
do
  local packed, at = ARGV[2], 1
  while at <= #packed do
    local name, action, step, shadow, survives, count, first = unpack_from('<sBBBBB', packed, at)
    local asked = action == PEEK and ADMIT or action
    jobs[#jobs + 1] = {
      run = action ~= FORGET and use(name, asked, unpack_from('<' .. rep('d', count), packed, first)),
      action = action, step = step, enforces = shadow == 0, survives = survives == 1, for_new_keys = false,
    }
    at = first + 8 * count
  end
end

local program = {unpack_from('<' .. rep('h', #KEYS), ARGV[3])}
local stored = call('MGET', unpack(KEYS))
local written, rewritten, printed, answers, reply = {}, {}, {}, {}, {''}

local function write(key, record, expiry, is_last)
  if expiry and expiry <= now then record = false end
  if written[key] ~= nil and not is_last then -- A busy key is written once more, at the end.
    written[key], rewritten[key] = record, expiry or rewritten[key] or false
    return
  end
  written[key] = record
  if not record then return call('DEL', key) end
  if not expiry then return call('SET', key, record, 'KEEPTTL') end
  if expiry == FOREVER then return call('SET', key, record) end
  -- Redis would print each number anew, slowly, and most of a batch's expiries are the same.
  local text = printed[expiry]
  if not text then
    text = string.format('%d', expiry)
    printed[expiry] = text
  end
  return call('SET', key, record, 'PXAT', text)
end

local function pointer_to(text)
  reply[#reply + 1] = text
  return pack('<cH', 't', #reply - 1)
end

-- Tests a request's ops on the way down, and writes on the way back, when the earliest step that refuses is known.
local function admit(op, stop, waits)
  local key, argument, number = KEYS[op], ARGV[op + 3], program[op]
  local job, record = jobs[number < 0 and -number or number], written[key]
  if record == nil then record = stored[op] end
  -- Every key that is new to a rule gets the same answer.
  local is_new = not record and (not argument or argument == '')
  local known = is_new and job.for_new_keys
  local result, new, expiry, answer, a, b, c, text
  if known then
    result, new, expiry, answer = known[1], known[2], known[3], known[4]
  else
    result, new, expiry, a, b, c, text = job.run(record, argument)
    answer = a and pack('<Bcddd', result, 'n', a, b or 0, c or 0) or string.char(result)
    if text then answer = answer .. pointer_to(text) end
    if is_new then job.for_new_keys = {result, new, expiry, answer} end
  end
  answers[op] = answer

  local step = result ~= PASS and job.enforces and (result >= REPEAT and REPEAT_STEP or job.step)
  if step and step <= stop then stop, waits = step, (step < stop or waits) and result % REPEAT == WAIT end
  local last = op
  if number < 0 then last, stop, waits = admit(op + 1, stop, waits) end
  if job.action == PEEK then return last, stop, waits end

  if result ~= PASS then -- A ban, a wrong guess, a replay.
    if step == stop and new ~= nil then write(key, new, expiry) end
  elseif stop == NO_STEP or (job.step == LIMITS_STEP and stop > LIMITS_STEP and (waits or job.survives)) then
    write(key, new, expiry)
  else
    answers[op] = answer .. 'u'
  end
  return last, stop, waits
end

local function act(op, job)
  local key, argument, action = KEYS[op], ARGV[op + 3], job.action
  local record, new, expiry = written[key], nil, nil
  if record == nil then record = stored[op] end
  answers[op] = record and '\0f' or '\0'
  if action >= UNDELIVERED then
    new, expiry = job.run(record, sub(argument, 9), (unpack_from('<d', argument)))
  elseif action == FORGET then
    new = false
  elseif action == INSPECT then
    local found = {job.run(record)}
    answers[op] = answers[op] .. pointer_to(pack('<' .. rep('d', #found), unpack(found)))
  else
    new, expiry = job.run(record, argument)
  end
  if new ~= nil then write(key, new, expiry) end
  return op
end

local first, ops = 1, #KEYS
local function run_the_rest()
  while first <= ops do
    local job = jobs[program[first]]
    first = 1 + (job and job.action > PEEK and act(first, job) or admit(first, NO_STEP, true))
  end
end
while not pcall(run_the_rest) do -- A damaged record fails its own request, and no other.
  repeat
    answers[first], first = string.char(FAILED), first + 1
  until program[first - 1] > 0
end

for key, expiry in pairs(rewritten) do write(key, written[key], expiry, true) end
reply[1] = pack('<d', now) .. table.concat(answers)
return reply
