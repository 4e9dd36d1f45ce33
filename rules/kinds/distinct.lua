-- Record: when the window opened (6 bytes), then per value, least recently used first: 12 bytes of its digest, its
-- first and its last use (6 bytes each), and its uses (4 bytes). The argument is the digest.
-- For a known value, the answer's text is its last use and its uses, so that a refund can put the last use back.
local slides, count, span = ...
local end_of = use('window', action, select(3, ...))
local ENTRY = 28

local function last_use(entries, at) return (unpack_from('>I6', entries, at + 18)) end

-- When the window opened, and the entries that still count.
local function live(record)
  if not record then return now, '' end
  local opened, at = unpack_from('>I6', record)
  if slides == 0 and end_of(opened) <= now then return now, '' end
  while slides == 1 and at <= #record and last_use(record, at) + span <= now do at = at + ENTRY end
  return opened, sub(record, at)
end

local function position(entries, digest)
  local at = 0
  repeat at = string.find(entries, digest, at + 1, true) until not at or at % ENTRY == 1
  return at
end

local function room_at(opened, entries)
  if slides == 0 or #entries == 0 then return end_of(opened) end
  return last_use(entries, math.max(0, #entries - count * ENTRY) + 1) + span
end

if action == ADMIT then
  return use('limit', action, 0, 0, function(record, digest)
    local opened, entries = live(record)
    local at, first, uses, before = position(entries, digest), now, 0, nil
    if at then
      first, before, uses = unpack_from('>I6c6I4', entries, at + 12)
      entries = sub(entries, 1, at - 1) .. sub(entries, at + ENTRY)
    elseif #entries >= count * ENTRY then
      return REFUSE, nil, nil, count, 0, room_at(opened, entries) - now
    end
    uses = math.min(uses + 1, 2 ^ 31)
    return PASS, pack('>I6', opened) .. entries .. pack('>c12I6I6I4', digest, first, now, uses),
      slides == 1 and now + span or end_of(opened), count, 0, 0, before and before .. pack('>I4', uses)
  end)
elseif action == INSPECT then
  return use('limit', action, 0, 0, function(record)
    local opened, entries = live(record)
    return count, #entries / ENTRY, room_at(opened, entries) - now, #entries
  end)
end

return use('limit', action, 0, 0, function(record, argument, charged_at)
  local opened, entries = live(record)
  local digest = sub(argument, 1, 12)
  local at = position(entries, digest)
  if not at then return nil end
  local first, last, uses = unpack_from('>I6I6I4', entries, at + 12)
  if first > charged_at then return nil end
  entries = sub(entries, 1, at - 1) .. sub(entries, at + ENTRY)
  if last == charged_at and sub(argument, 19) == pack('>I4', uses) then -- Nobody has used the value since.
    last = unpack_from('>I6', argument, 13)
    while at > 1 and last_use(entries, at - ENTRY) > last do at = at - ENTRY end
  end
  if uses > 1 then
    entries = sub(entries, 1, at - 1) .. pack('>c12I6I6I4', digest, first, last, uses - 1) .. sub(entries, at)
  end
  return #entries > 0 and pack('>I6', opened) .. entries
end)
