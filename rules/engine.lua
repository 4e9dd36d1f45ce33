-- Runs a batch of requests: one MGET, each request in turn against the records in memory, then one write per changed
-- record. Times are in milliseconds. script.cpp puts the constants and the kinds' modules in front of this file.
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
local TAKEN, HAS_TEXT = 8, 16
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
    local rule = modules[name](unpack_from('<' .. rep('d', count), packed, first))
    rule.step, rule.shadow, rule.survives = step, shadow == 1, survives == 1
    rules[#rules + 1], at = rule, first + 8 * count
  end
end

local program = {unpack_from('<' .. rep('H', #ARGV[2] / 2), ARGV[2])}
local stored = call('MGET', unpack(KEYS))
local changed, expiries, numbers, texts = {}, {}, {now}, {}
local offers, offered_expiries = {}, {}

-- Tests all of a request's ops, then writes. The earliest step that refuses decides what is written.
local function admit(first, last, at, writes)
  local stop, waits = NO_STEP, true
  for op = first, last do
    local rule, record = rules[program[at + 2 * (op - first)]], changed[KEYS[op]]
    if record == nil then record = stored[op] end
    local result, offer, expiry, a, b, c, text = rule.admit(record, ARGV[program[at + 2 * (op - first) + 1]])
    local slot = 4 * op - 2
    numbers[slot] = result
    numbers[slot + 1] = a or 0
    numbers[slot + 2] = b or 0
    numbers[slot + 3] = c or 0
    offers[op - first + 1], offered_expiries[op - first + 1] = offer, expiry
    if text then texts[op] = text end
    if result ~= PASS and not rule.shadow then
      local step = result >= REPEAT and REPEAT_STEP or rule.step
      if step < stop then stop, waits = step, true end
      if step == stop and result % REPEAT ~= WAIT then waits = false end
    end
  end
  if not writes then return end
  for op = first, last do
    local result, is_written = numbers[4 * op - 2], true
    if stop ~= NO_STEP or result ~= PASS then
      local rule = rules[program[at + 2 * (op - first)]]
      if result == PASS then
        is_written = rule.step == LIMITS_STEP and stop > LIMITS_STEP and (waits or rule.survives)
      else -- A ban, a wrong guess, a replay.
        is_written = not rule.shadow and (result >= REPEAT and REPEAT_STEP or rule.step) == stop
      end
    end
    if is_written then
      local offer, expiry = offers[op - first + 1], offered_expiries[op - first + 1]
      if offer ~= nil then
        changed[KEYS[op]] = offer
        if expiry then expiries[KEYS[op]] = expiry end
      end
      if result == PASS then numbers[4 * op - 2] = TAKEN end
    end
  end
end

local function act(op, action, at)
  local key, rule, argument = KEYS[op], rules[program[at]], ARGV[program[at + 1]]
  local record, new, expiry = changed[key], nil, nil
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
    texts[op] = pack('<' .. rep('d', #found), unpack(found))
  end
  if new ~= nil then changed[key] = new end
  if new and expiry then expiries[key] = expiry end
  local slot = 4 * op - 2
  numbers[slot] = PASS
  numbers[slot + 1] = record and 1 or 0
  numbers[slot + 2] = 0
  numbers[slot + 3] = 0
end

local first, at = 1, 1
while first <= #KEYS do
  local action, count = program[at], program[at + 1]
  local last = first + count - 1
  local ran
  if action <= PEEK then
    ran = pcall(admit, first, last, at + 2, action == ADMIT)
  else
    ran = pcall(act, first, action, at + 2)
  end
  if not ran then -- A damaged record fails its own request, and no other.
    for slot = 4 * first - 2, 4 * last + 1 do numbers[slot] = FAILED end
  end
  first, at = last + 1, at + 2 + 2 * count
end

-- Redis would print each number anew, slowly, and most of a batch's expiries are the same.
local printed, FOREVER = {}, math.huge
for key, record in pairs(changed) do
  local expiry = expiries[key]
  if not record or (expiry and expiry <= now) then
    call('DEL', key)
  elseif not expiry then
    call('SET', key, record, 'KEEPTTL')
  elseif expiry == FOREVER then
    call('SET', key, record)
  else
    local text = printed[expiry]
    if not text then
      text = string.format('%d', math.ceil(expiry))
      printed[expiry] = text
    end
    call('SET', key, record, 'PXAT', text)
  end
end

local reply = {''}
if next(texts) then
  for op = 1, #KEYS do
    if texts[op] then
      reply[#reply + 1] = texts[op]
      numbers[4 * op - 2] = numbers[4 * op - 2] + HAS_TEXT
    end
  end
end
reply[1] = pack('<' .. rep('d', #numbers), unpack(numbers))
return reply
