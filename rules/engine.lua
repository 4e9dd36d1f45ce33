-- Runs a batch of requests: one MGET for all, then each in turn, which tests all its records before it writes any.
-- Times are in milliseconds. script.cpp puts the kinds' modules in front of this file, and fills in the constants.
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

local KEYS, call, try = KEYS, redis.call, redis.pcall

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
      run = action ~= FORGET and use(name, asked, unpack_from('<' .. ('d'):rep(count), packed, first)),
      action = action, step = step, enforces = shadow == 0, survives = survives == 1, for_new_keys = false,
    }
    at = first + 8 * count
  end
end

local program = {unpack_from('<' .. ('hh'):rep(#ARGV[3] / 4), ARGV[3])}
-- By key. A record that has changed has an expiry, and is written once, at the end.
local records, expiries = call('MGET', unpack(KEYS)), {}
local answers, reply = {}, {''}

local function pointer_to(text)
  reply[#reply + 1] = text
  return pack('<cH', 't', #reply - 1)
end

-- For all but admits. Gives the answer, the new record and its expiry.
local function act(job, record, argument)
  local action, answer = job.action, record and '\0f' or '\0'
  if action >= UNDELIVERED then return answer, job.run(record, sub(argument, 9), (unpack_from('<d', argument))) end
  if action == FORGET then return answer, false end
  if action ~= INSPECT then return answer, job.run(record, argument) end
  local found = {job.run(record)}
  return answer .. pointer_to(pack('<' .. ('d'):rep(#found), unpack(found)))
end

-- For a request that some rule does not pass. What it still changes depends on the earliest step that refuses it.
local function drop_changes(before, count, changes)
  local stop, waits, steps = NO_STEP, true, {}
  for place = 1, count do
    local job, result = jobs[math.abs(program[2 * (before + place) - 1])], byte(answers[before + place])
    local step = result ~= PASS and job.enforces and (result >= REPEAT and REPEAT_STEP or job.step)
    if step and step <= stop then stop, waits = step, (step < stop or waits) and result % REPEAT == WAIT end
    steps[place] = step
  end
  for place = 1, count do
    local op = before + place
    local job = jobs[math.abs(program[2 * op - 1])]
    if byte(answers[op]) ~= PASS then
      if steps[place] ~= stop then changes[place] = nil end -- Else a ban, a wrong guess, a replay.
    elseif stop ~= NO_STEP and not (job.step == LIMITS_STEP and stop > LIMITS_STEP and (waits or job.survives)) then
      changes[place], answers[op] = nil, answers[op] .. 'u'
    end
  end
end

local done = 0
local function run_the_rest(ARGV, jobs, program, records, expiries, answers) -- luacheck: ignore 431
  -- The new records of one request and their expiries, by the op's place in it.
  local changes, ends, place, all_pass = {false, false}, {0, 0}, 0, true
  for op = done + 1, #ARGV[3] / 4 do
    local number, record, argument = program[2 * op - 1], records[program[2 * op]], ARGV[op + 3]
    local job = jobs[number < 0 and -number or number]
    local action, is_new = job.action, not record and (not argument or argument == '')
    -- Every key that is new to a rule gets the same answer.
    local known = is_new and job.for_new_keys
    place = place + 1
    if known then
      answers[op], changes[place], ends[place] = known[1], known[2], known[3]
    elseif action > PEEK then
      answers[op], changes[place], ends[place] = act(job, record, argument)
    else
      local result, new, expiry, a, b, c, text = job.run(record, argument)
      local answer = a and pack('<Bcddd', result, 'n', a, b or 0, c or 0) or string.char(result)
      if text then answer = answer .. pointer_to(text) end
      answers[op], changes[place], ends[place] = answer, new, expiry
      if result ~= PASS then all_pass = false elseif is_new then job.for_new_keys = {answer, new, expiry} end
    end
    if number > 0 then
      if action == PEEK then place = 0 elseif not all_pass then drop_changes(done, place, changes) end
      -- Last op first, so that a check_code prevails over a send_code on their one record.
      for each = place, 1, -1 do
        local new, key = changes[each], program[2 * (op - place + each)]
        if new ~= nil then records[key], expiries[key] = new, ends[each] or expiries[key] or KEPT end
      end
      done, place, all_pass = op, 0, true
    end
  end
end
-- Arguments are quicker to reach than upvalues. A damaged record fails its own request, and no other.
while not pcall(run_the_rest, ARGV, jobs, program, records, expiries, answers) do
  repeat
    done = done + 1
    answers[done] = string.char(FAILED)
  until program[2 * done - 1] > 0
end

-- Redis would print each number anew, slowly, and most of a batch's expiries are the same.
local printed = {}
for key = 1, #KEYS do
  local expiry = expiries[key]
  if expiry then
    local record = records[key]
    if record and expiry == KEPT then
      call('SET', KEYS[key], record, 'KEEPTTL')
    elseif not record or expiry <= now then
      call('DEL', KEYS[key])
    elseif expiry == FOREVER then
      call('SET', KEYS[key], record)
    else
      local time = printed[expiry] or string.format('%d', expiry)
      printed[expiry] = time
      -- Without GET, Redis would make a table to say OK. With it, a key of another type is not overwritten.
      local old = try('SET', KEYS[key], record, 'PXAT', time, 'GET')
      if old and old.err then call('SET', KEYS[key], record, 'PXAT', time) end
    end
  end
end

-- Else Redis collects the garbage of fifty calls in one of them, which then takes eight times as long.
collectgarbage('step', 2)

reply[1] = pack('<d', now) .. table.concat(answers)
return reply
