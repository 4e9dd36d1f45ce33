-- One sliding quota, for quota.lua.
-- Piece, big-endian: code (2 bytes), entries (2), hits in all (4); then per entry, oldest first: the time of its last
-- hit (6), hits (4).
local nearest_piece, code, count, span = ...
local EXACT_UP_TO = 20
-- Hits in one slice of time share an entry, so a log has about twenty whatever its count.
local slice = count > EXACT_UP_TO and math.max(1, math.floor(span / 20)) or 1

if action >= UNDELIVERED then
  return function(record, at)
    local start = nearest_piece(record, code)
    local found, entries, hits = unpack_from('>HHI4', record, start)
    local body = sub(record, start + 8, start + 7 + 10 * entries)
    for entry = 1, #body, 10 do
      local time, entry_hits = unpack_from('>I6I4', body, entry)
      if time >= at and time < at - at % slice + slice then
        local rest = entry_hits > 1 and pack('>I6I4', time, entry_hits - 1) or ''
        body, hits = sub(body, 1, entry - 1) .. rest .. sub(body, entry + 10), hits - 1
        break
      end
    end
    return pack('>HHI4', found, #body / 10, hits) .. body, hits
  end
end

return function(record, _, at)
  at = at or 1
  local entries, hits = 0, 0
  if record then
    local found
    found, entries, hits = unpack_from('>HHI4', record, at <= #record and at or 1)
    if found ~= code or at > #record then
      at = nearest_piece(record, code)
      entries, hits = unpack_from('>HI4', record, at + 2)
    end
  end
  local first, next_piece = at + 8, at + 8 + 10 * entries
  local time, entry_hits
  while entries > 0 do
    time, entry_hits = unpack_from('>I6I4', record, first)
    if time + span > now then break end
    first, entries, hits = first + 10, entries - 1, hits - entry_hits
  end
  if entries == 0 then time, entry_hits, hits = now, 0, 0 end
  local oldest, excess, entry = time, hits - count - entry_hits, first
  while excess >= 0 do -- The count was lowered, so more than the oldest entry must lapse.
    entry = entry + 10
    local lapsing
    oldest, lapsing = unpack_from('>I6I4', record, entry)
    excess = excess - lapsing
  end
  if entries > 1 then time, entry_hits = unpack_from('>I6I4', record, next_piece - 10) end
  if hits >= count then return REFUSE, nil, nil, count, 0, oldest + span - now, nil, time + span, hits, next_piece end

  local kept_end, latest = next_piece - 1, time > now and time or now
  if entries > 0 and time >= now - now % slice then
    kept_end, entries = kept_end - 10, entries - 1
  else
    entry_hits = 0
  end
  local piece = entries == 0 and pack('>HHI4I6I4', code, 1, hits + 1, latest, entry_hits + 1)
    or pack('>HHI4', code, entries + 1, hits + 1) .. sub(record, first, kept_end)
      .. pack('>I6I4', latest, entry_hits + 1)
  return PASS, piece, latest + span, count, count - hits - 1, (entries == 0 and latest or oldest) + span - now, nil,
    latest + span, hits, next_piece
end
