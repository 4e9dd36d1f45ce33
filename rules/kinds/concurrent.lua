-- Record: per holder, least recently renewed first: its token (12 bytes) and when its lease ends (6 bytes of
-- milliseconds). The argument is the token.
local most, lease, waits = ...
local ENTRY = 18
local lease_end = pack('>I6', now + lease)

local function ends(holders, at) return (unpack_from('>I6', holders, at + 12)) end

local function live(record)
  if not record then return '' end
  local at = 1
  while at <= #record and ends(record, at) <= now do at = at + ENTRY end
  return sub(record, at)
end

-- The other holders; nothing if the token is not among them.
local function without(holders, token)
  local at = 0
  repeat at = string.find(holders, token, at + 1, true) until not at or at % ENTRY == 1
  return at and sub(holders, 1, at - 1) .. sub(holders, at + ENTRY)
end

local function with(holders, token)
  -- After `lease` was shortened, an earlier holder's can end later than this one's.
  local latest = #holders > 0 and ends(holders, #holders - ENTRY + 1) or 0
  if latest > now + lease then return holders .. token .. pack('>I6', latest), latest end
  return holders .. token .. lease_end, now + lease
end

if action == ADMIT then
  return function(record, token)
    local holders = live(record)
    if #holders >= most * ENTRY then return waits == 1 and WAIT or REFUSE end
    return PASS, with(holders, token)
  end
elseif action == RENEW then
  return function(record, token)
    -- A lease that lapsed while Redis or the gateway stalled is taken up again, if there is still room.
    local holders = live(record)
    local others = without(holders, token) or (#holders < most * ENTRY and holders)
    if others then return with(others, token) end
  end
elseif action == INSPECT then
  return function(record) return #live(record) / ENTRY end
end

return function(record, token)
  local others = without(live(record), token)
  if others then return #others > 0 and others end
end
