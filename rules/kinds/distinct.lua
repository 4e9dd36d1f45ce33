-- Record: when the window opened (6 bytes), then per value, least recently used first: 12 bytes of its digest, its
-- first and its last use (6 bytes each), and its uses (4 bytes). The argument is the digest.
local slides = ...
local count, span, end_of = use('window', select(2, ...))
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

return use('limit', 0, 0, {
  admit = function(record, digest)
    local opened, entries = live(record)
    local at, first, uses = position(entries, digest), now, 0
    if at then
      local _
      first, _, uses = unpack_from('>I6I6I4', entries, at + 12)
      entries = sub(entries, 1, at - 1) .. sub(entries, at + ENTRY)
    elseif #entries >= count * ENTRY then
      return REFUSE, nil, nil, count, 0, room_at(opened, entries) - now
    end
    local entry = pack('>c12I6I6I4', digest, first, now, math.min(uses + 1, 2 ^ 31))
    return PASS, pack('>I6', opened) .. entries .. entry, slides == 1 and now + span or end_of(opened), count, 0, 0
  end,

  settle = function(record, _, charged_at, digest)
    local opened, entries = live(record)
    local at = position(entries, digest)
    if not at then return nil end
    local first, last, uses = unpack_from('>I6I6I4', entries, at + 12)
    if first > charged_at then return nil end
    local entry = uses > 1 and pack('>c12I6I6I4', digest, first, last, uses - 1) or ''
    entries = sub(entries, 1, at - 1) .. entry .. sub(entries, at + ENTRY)
    return #entries > 0 and pack('>I6', opened) .. entries
  end,

  inspect = function(record)
    local opened, entries = live(record)
    return count, #entries / ENTRY, room_at(opened, entries) - now, #entries
  end,
})
