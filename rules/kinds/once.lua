-- Records, with times as 6 bytes of milliseconds:
--   '1'                                                        done for ever; Redis shares this value between keys
--   'P', when it ends, when its lease ends, token, identity    pending; the outcome is unknown once the lease is over
--   'D', when it ends, replays (1 byte), identity, reply       done
-- The argument is the token (12 bytes) and, under replay_to, the identity: digests of the caller and of the request.
local period, hold_unknown, lease, waits, replays = ...
local PENDING, DONE, MOST_REPLAYS = byte('P'), byte('D'), 100
local TAKEN, UNDER_WAY, DIFFERS = 0, 1, 2
local busy = waits == 1 and WAIT or REFUSE
local claim_ends = now + lease + hold_unknown
local claim = pack('>BI6I6', PENDING, claim_ends, now + lease)

-- The state and when it ends; nothing if the key is free.
local function read(record)
  if not record then return nil end
  if record == '1' then return DONE, FOREVER end
  local state, ends = unpack_from('>BI6', record)
  if ends > now then return state, ends end
end

local function is_under_way(record, state) return state == PENDING and unpack_from('>I6', record, 8) > now end

local function is_held_by(record, argument)
  return record and byte(record) == PENDING and sub(record, 14, 25) == sub(argument, 1, 12)
end

local function done(kept)
  if period == 0 then return '1', FOREVER end
  return pack('>BI6B', DONE, now + period, 0) .. kept, now + period
end

local function answer_repeat(record, state, argument)
  local at = state == PENDING and 26 or 9
  if sub(record, at, at + 15) ~= sub(argument, 13, 28) then return nil end
  if sub(record, at + 16, at + 31) ~= sub(argument, 29, 44) then return REPEAT + REFUSE, nil, DIFFERS end
  if is_under_way(record, state) then return REPEAT + busy, nil, UNDER_WAY end
  if state == PENDING or #record == 40 then return REPEAT + REFUSE, nil, TAKEN end
  local given = byte(record, 8)
  if given >= MOST_REPLAYS then return nil end
  return REPEAT + REFUSE, sub(record, 1, 7) .. string.char(given + 1) .. sub(record, 9), TAKEN, sub(record, 41)
end

if action == ADMIT then
  return function(record, argument)
    local state = read(record)
    if not state then return PASS, claim .. argument, claim_ends end
    if replays == 1 then
      local result, new, reason, reply = answer_repeat(record, state, argument)
      if result then return result, new, nil, reason, 0, 0, reply end
    end
    if is_under_way(record, state) then return busy, nil, nil, UNDER_WAY end
    return REFUSE, nil, nil, TAKEN
  end
elseif action == RENEW then
  return function(record, argument)
    if is_held_by(record, argument) and unpack_from('>I6', record, 8) > 0 then return claim .. argument, claim_ends end
  end
elseif action == MARK then
  return function(record)
    if period == 0 or read(record) ~= DONE then return done('') end
  end
elseif action == INSPECT then
  return function(record)
    local state, ends = read(record)
    if not state then return 0, 0 end
    return state == DONE and 3 or is_under_way(record, state) and 1 or 2, ends == FOREVER and 0 or ends - now
  end
end

return function(record, argument)
  -- A success counts even if its claim has lapsed or was lost.
  if action == SUCCESS then
    if period == 0 or read(record) ~= DONE then return done(sub(argument, 13)) end
  elseif is_held_by(record, argument) then
    if action ~= UNKNOWN then return false end
    return pack('>BI6I6', PENDING, now + hold_unknown, 0) .. argument, now + hold_unknown
  end
end
