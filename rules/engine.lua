-- Runs a batch of requests: one MGET for all, then each in turn, which tests all its records before it writes any.
-- Times are in milliseconds. script.cpp puts the constants and the kinds' modules in front of this file.
--
-- KEYS       the records, each once
-- ARGV[1]    the deadline and a test's clock, each 0 for none
-- ARGV[2]    the jobs, each a rule and an action: module, action, step, is shadow, survives a guard's refusal, settings
-- ARGV[3]    for each op, in 16 bits each: its job, negative if its request has more ops, and its key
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

local REPEAT_STEP, LIMITS_STEP, NO_STEP, KEPT = 1, 2, 99, true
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

local ops = #ARGV[3] / 4
local program = {unpack_from('<' .. rep('hh', ops), ARGV[3])}
-- By key. A record that has changed has an expiry, and is written once, at the end.
local records, expiries = call('MGET', unpack(KEYS)), {}
-- By op. A test is an admit's result, new record, expiry and answer.
local tests, answers = {}, {}
local reply = {''}

-- A request's changes are made last op first, so that a check_code prevails over a send_code on their one record.
local function change(op, record, expiry)
  local key = program[2 * op]
  if record ~= nil then records[key], expiries[key] = record, expiry or expiries[key] or KEPT end
end

local function pointer_to(text)
  reply[#reply + 1] = text
  return pack('<cH', 't', #reply - 1)
end

local function act(op, job, record, argument)
  local action = job.action
  answers[op] = record and '\0f' or '\0'
  if action >= UNDELIVERED then
    change(op, job.run(record, sub(argument, 9), (unpack_from('<d', argument))))
  elseif action == FORGET then
    change(op, false)
  elseif action == INSPECT then
    local found = {job.run(record)}
    answers[op] = answers[op] .. pointer_to(pack('<' .. rep('d', #found), unpack(found)))
  else
    change(op, job.run(record, argument))
  end
end

-- For a request that some rule does not pass. What it still changes depends on the earliest step that refuses it.
local function resolve(first, last)
  local steps, stop, waits = {}, NO_STEP, true
  for op = first, last do
    local job, result = jobs[math.abs(program[2 * op - 1])], tests[op][1]
    local step = result ~= PASS and job.enforces and (result >= REPEAT and REPEAT_STEP or job.step)
    if step and step <= stop then stop, waits = step, (step < stop or waits) and result % REPEAT == WAIT end
    steps[op] = step
  end
  for op = last, first, -1 do
    local job, result, new, expiry = jobs[math.abs(program[2 * op - 1])], unpack(tests[op], 1, 3)
    if result ~= PASS then -- A ban, a wrong guess, a replay.
      if steps[op] == stop then change(op, new, expiry) end
    elseif stop == NO_STEP or (job.step == LIMITS_STEP and stop > LIMITS_STEP and (waits or job.survives)) then
      change(op, new, expiry)
    else
      answers[op] = answers[op] .. 'u'
    end
  end
end

local first = 1
local function run_the_rest()
  local all_pass = true
  for op = first, ops do
    local number, record, argument = program[2 * op - 1], records[program[2 * op]], ARGV[op + 3]
    local job = jobs[number < 0 and -number or number]
    if job.action > PEEK then
      act(op, job, record, argument)
      first = op + 1
    else
      -- Every key that is new to a rule gets the same answer.
      local is_new = not record and (not argument or argument == '')
      local test = is_new and job.for_new_keys
      if not test then
        local result, new, expiry, a, b, c, text = job.run(record, argument)
        local answer = a and pack('<Bcddd', result, 'n', a, b or 0, c or 0) or string.char(result)
        test = {result, new, expiry, text and answer .. pointer_to(text) or answer}
        if is_new then job.for_new_keys = test end
      end
      tests[op], answers[op] = test, test[4]
      if test[1] ~= PASS then all_pass = false end
      if number > 0 then
        if job.action == ADMIT and all_pass then
          for each = op, first, -1 do change(each, tests[each][2], tests[each][3]) end
        elseif job.action == ADMIT then
          resolve(first, op)
        end
        first, all_pass = op + 1, true
      end
    end
  end
end
while not pcall(run_the_rest) do -- A damaged record fails its own request, and no other.
  repeat
    answers[first], first = string.char(FAILED), first + 1
  until program[2 * first - 3] > 0
end

-- Redis would print each number anew, slowly, and most of a batch's expiries are the same.
local printed = {}
for key = 1, #KEYS do
  local expiry = expiries[key]
  if expiry then
    local record = records[key]
    if not record or (expiry ~= KEPT and expiry <= now) then
      call('DEL', KEYS[key])
    elseif expiry == KEPT then
      call('SET', KEYS[key], record, 'KEEPTTL')
    elseif expiry == FOREVER then
      call('SET', KEYS[key], record)
    else
      printed[expiry] = printed[expiry] or string.format('%d', expiry)
      call('SET', KEYS[key], record, 'PXAT', printed[expiry])
    end
  end
end

reply[1] = pack('<d', now) .. table.concat(answers)
return reply
