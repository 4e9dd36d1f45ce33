-- Runs a batch of requests: one MGET for all, then each in turn, which tests all its records before it writes any.
-- Times are in milliseconds. script.cpp puts the constants and the kinds' modules in front of this file.
--
-- KEYS     one record per op
-- ARGV[1]  the deadline and a test's clock, each 0 for none
-- ARGV[2]  16-bit numbers. Per request: action, number of ops; then per op: rule, index of its argument or 0
-- ARGV[3]  per rule: module, step, is shadow, survives a guard's refusal, the kind's settings
-- Reply    the time and four numbers per op, packed; then the texts of the ops that have one
--
-- A module takes a rule's settings and returns these functions, none of which calls Redis:
--   admit(record, argument)               -> result, new record, expiry, three numbers, text
--   settle(record, outcome, at, argument) -> new record, expiry
--   renew(record, argument), mark(record) -> new record, expiry
--   inspect(record)                       -> numbers
-- A record is a string, or false if there is none. A new record of nil changes nothing, and an expiry of nil keeps the
-- one that the record has.

local ADMIT, PEEK, INSPECT, FORGET, MARK, RENEW = 1, 2, 3, 4, 5, 6
local REPEAT_STEP, LIMITS_STEP, NO_STEP = 1, 2, 99
local TAKEN, HAS_TEXT, FOREVER = 8, 16, math.huge
local KEYS, ARGV, call, rep = KEYS, ARGV, redis.call, string.rep

local deadline
deadline, now = unpack_from('<dd', ARGV[1])
if now == 0 then
  local time = call('TIME')
  now = time[1] * 1000 + math.floor(time[2] / 1000)
end
-- The gateway has given up on this call and told its clients so.
if deadline > 0 and now > deadline then return {} end

local rules = {}
do
  local packed, at = ARGV[3], 1
  while at <= #packed do
    local name, step, shadow, survives, count, first = unpack_from('<sBBBB', packed, at)
    local rule = use(name, unpack_from('<' .. rep('d', count), packed, first))
    rule.step, rule.shadow, rule.survives = step, shadow == 1, survives == 1
    rules[#rules + 1], at = rule, first + 8 * count
  end
end

local program = {unpack_from('<' .. rep('H', #ARGV[2] / 2), ARGV[2])}
local stored = call('MGET', unpack(KEYS))
local written, rewritten, printed, numbers, texts = {}, {}, {}, {now}, nil

local function write(key, record, expiry, is_last)
  if expiry and expiry <= now then record = false end
  local is_first = written[key] == nil
  written[key] = record
  if not (is_first or is_last) then -- A busy key is written once more, at the end.
    rewritten[key] = expiry or rewritten[key] or false
    return
  end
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

-- Tests a request's ops on the way down, and writes on the way back, when the earliest step that refuses is known.
local function admit(op, last, at, writes, stop, waits)
  local key, rule, slot = KEYS[op], rules[program[at]], 4 * op - 2
  local record = written[key]
  if record == nil then record = stored[op] end
  local argument, result, new, expiry, a, b, c, text = ARGV[program[at + 1]]
  if record or argument then
    result, new, expiry, a, b, c, text = rule.admit(record, argument)
  else -- Every key that is new to a rule gets the same answer.
    rule.for_new_keys = rule.for_new_keys or {rule.admit(false)}
    result, new, expiry, a, b, c = unpack(rule.for_new_keys, 1, 6)
  end
  numbers[slot] = result
  numbers[slot + 1] = a or 0
  numbers[slot + 2] = b or 0
  numbers[slot + 3] = c or 0
  if text then
    texts = texts or {}
    texts[op] = text
  end
  local step = result ~= PASS and not rule.shadow and (result >= REPEAT and REPEAT_STEP or rule.step)
  if step and step <= stop then stop, waits = step, (step < stop or waits) and result % REPEAT == WAIT end
  if op < last then stop, waits = admit(op + 1, last, at + 2, writes, stop, waits) end
  if not writes then return stop, waits end

  if result ~= PASS then -- A ban, a wrong guess, a replay.
    if step == stop and new ~= nil then write(key, new, expiry) end
  elseif stop == NO_STEP or (rule.step == LIMITS_STEP and stop > LIMITS_STEP and (waits or rule.survives)) then
    write(key, new, expiry)
    numbers[slot] = TAKEN
  end
  return stop, waits
end

local function act(op, action, at)
  local key, rule, argument, slot = KEYS[op], rules[program[at]], ARGV[program[at + 1]], 4 * op - 2
  local record, new, expiry = written[key], nil, nil
  if record == nil then record = stored[op] end
  if action >= UNDELIVERED then
    new, expiry = rule.settle(record, action, (unpack_from('<d', argument)), sub(argument, 9))
  elseif action == RENEW then
    new, expiry = rule.renew(record, argument)
  elseif action == MARK then
    new, expiry = rule.mark(record)
  elseif action == FORGET then
    new = false
  elseif action == INSPECT then
    local found = {rule.inspect(record)}
    texts = texts or {}
    texts[op] = pack('<' .. rep('d', #found), unpack(found))
  end
  if new ~= nil then write(key, new, expiry) end
  numbers[slot] = PASS
  numbers[slot + 1] = record and 1 or 0
  numbers[slot + 2] = 0
  numbers[slot + 3] = 0
end

local first, last, at, ops = 1, 0, 1, #KEYS
local function run_the_rest()
  while last < ops do
    local action, count, start = program[at], program[at + 1], at + 2
    first, last, at = last + 1, last + count, start + 2 * count
    if action <= PEEK then admit(first, last, start, action == ADMIT, NO_STEP, true) else act(first, action, start) end
  end
end
while not pcall(run_the_rest) do -- A damaged record fails its own request, and no other.
  for slot = 4 * first - 2, 4 * last + 1 do numbers[slot] = FAILED end
end

for key, expiry in pairs(rewritten) do write(key, written[key], expiry, true) end

local reply = {''}
for op = 1, texts and ops or 0 do
  if texts[op] then
    reply[#reply + 1] = texts[op]
    numbers[4 * op - 2] = numbers[4 * op - 2] + HAS_TEXT
  end
end
reply[1] = pack('<' .. rep('d', 4 * ops + 1), unpack(numbers))
return reply
