-- Gives a limit its bans. A banned key's record is byte 255, the ban's end (6 bytes), then the limit's own record.
-- To ADMIT, the limit answers with its size, what is left, and the time until more is. If it gives no expiry, because
-- that has not moved, it gives it after the text. To INSPECT, it answers with its size, what is used, that time, and
-- whether it holds anything.
local ban, restarts, limit = ...

local function split(record)
  if not record or byte(record) ~= 255 then return 0, record end
  return unpack_from('>I6', record, 2), #record > 7 and sub(record, 8)
end

if action == ADMIT then
  return function(record, argument)
    if ban == 0 and not (record and byte(record) == 255) then return limit(record, argument) end
    local ends, own = split(record)
    local result, new, expiry, size, left, wait, _, lapses = limit(own, argument)
    if result == PASS and ends <= now then return result, new, expiry, size, left, wait end
    local starts = ban > 0 and (ends <= now or restarts == 1)
    if starts then ends = now + ban end
    wait = math.max(result == PASS and 0 or wait, ends - now)
    if not starts then return REFUSE, nil, nil, size, 0, wait end
    return REFUSE, pack('>BI6', 255, ends) .. (own or ''), math.max(ends, expiry or lapses), size, 0, wait
  end
elseif action == INSPECT then
  return function(record)
    local ends, own = split(record)
    return math.max(0, ends - now), limit(own)
  end
end

return function(record, argument, at)
  local ends, own = split(record)
  if not own then return nil end
  local new = limit(own, argument, at)
  if new ~= nil and ends > now then return sub(record, 1, 7) .. (new or '') end
  return new
end
