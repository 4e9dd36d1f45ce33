-- One fixed or calendar quota, for quota.lua.
-- Piece, big-endian: code (2 bytes), when the window opened (6), hits (4).
local nearest_piece, code, count = ...

if action >= UNDELIVERED then
  return function(record, at)
    local found, opened, hits = unpack_from('>HI6I4', record, nearest_piece(record, code))
    if opened <= at and hits > 0 then hits = hits - 1 end
    return pack('>HI6I4', found, opened, hits), hits
  end
end

local end_of = use('window', action, select(4, ...))
return function(record, _, at)
  at = at or 1
  local found, opened, hits, ends = nil, now, 0, 0
  if record then
    found, opened, hits = unpack_from('>HI6I4', record, at <= #record and at or 1)
    if found ~= code then opened, hits = unpack_from('>I6I4', record, nearest_piece(record, code) + 2) end
    ends = end_of(opened)
  end
  if hits == 0 or ends <= now then found, opened, hits, ends = nil, now, 0, end_of(now) end
  if hits >= count then return REFUSE, nil, nil, count, 0, ends - now, nil, ends, hits, at + 12 end
  return PASS, pack('>HI6I4', code, opened, hits + 1), found ~= code and ends, count, count - hits - 1, ends - now, nil,
    ends, hits, at + 12
end
