-- Gives a limit its bans. A banned key's record is byte 255, the ban's end (6 bytes), then the limit's own record.
-- The limit's `admit` answers with its size, what is left, and the time until more is; it gives its record's expiry
-- when it refuses too. Its `inspect` answers with its size, what is used, that time, whether it holds anything,
-- and the expiry, if `admit` may leave that out.
local ban, restarts, limit = ...
local admit, settle, inspect = limit.admit, limit.settle, limit.inspect

local function split(record)
  if not record or byte(record) ~= 255 then return 0, record end
  return unpack_from('>I6', record, 2), #record > 7 and sub(record, 8)
end

local function banned(ends, own) return pack('>BI6', 255, ends) .. (own or '') end

return {
  admit = function(record, argument)
    if ban == 0 and not (record and byte(record) == 255) then return admit(record, argument) end
    local ends, own = split(record)
    local result, new, expiry, size, left, wait = admit(own, argument)
    if result == PASS and ends <= now then return result, new, expiry, size, left, wait end
    local starts = ban > 0 and (ends <= now or restarts == 1)
    if starts then ends = now + ban end
    wait = math.max(result == PASS and 0 or wait, ends - now)
    if not starts then return REFUSE, nil, nil, size, 0, wait end
    return REFUSE, banned(ends, own), math.max(ends, expiry or select(5, inspect(own))), size, 0, wait
  end,

  settle = function(record, outcome, at, argument)
    local ends, own = split(record)
    if not own then return nil end
    local new = settle(own, outcome, at, argument)
    if new ~= nil and ends > now then return banned(ends, new) end
    return new
  end,

  inspect = function(record)
    local ends, own = split(record)
    return math.max(0, ends - now), inspect(own)
  end,
}
