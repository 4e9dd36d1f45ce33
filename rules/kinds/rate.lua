-- A bucket that each hit fills by one and that drains by one each `interval` milliseconds.
-- Record: when it was written (6 bytes), its level then (a double), when it was last seen below one (6 bytes).
local ban, restarts, interval, burst = ...
local ROUNDING = math.min(1e-7, 0.01 / interval)
local ceil = math.ceil

local function read(record)
  if not record then return 0, now, now end
  local written, level, low_at = unpack_from('>I6dI6', record)
  assert(level >= 0 and level < 2 ^ 32) -- Else the record is damaged, and its expiry would be no time.
  if written > now then return level, low_at, written end
  level = level - (now - written) / interval
  if level < 1 then return level > 0 and level or 0, now, now end
  return level, low_at, now
end

if action == ADMIT then
  return use('limit', action, ban, restarts, function(record)
    local level, low_at, time = read(record)
    local excess = level + 1 - burst
    if excess > ROUNDING then
      return REFUSE, nil, time + ceil(level * interval), burst, 0, ceil((excess - ROUNDING) * interval)
    end
    return PASS, pack('>I6dI6', time, level + 1, low_at), time + ceil((level + 1) * interval), burst, 0, 0
  end)
elseif action == INSPECT then
  return use('limit', action, ban, restarts, function(record)
    local level = read(record)
    local used = math.max(0, ceil(level - ROUNDING))
    return burst, used, ceil((level - math.min(used, burst) + 1) * interval), used
  end)
end

-- Gives back only what is still in the bucket. If that ran low since the hit, the hit has been draining.
-- A level of one or more vouches for one whole refund only, so a refund counts as running low.
return use('limit', action, ban, restarts, function(record, _, at)
  local level, low_at, time = read(record)
  level = level - (low_at > at and math.max(0, 1 - (time - at) / interval) or 1)
  return level > ROUNDING and pack('>I6dI6', time, level, (level < 1 or at < time) and time or low_at)
end)
