-- A record has one piece for each quota of the list. A piece starts with a 2-byte code of its span, by which it is
-- found again after the list was edited. Times are 6 bytes of milliseconds, counts 4 bytes, all big-endian.
--   fixed, calendar  code, when the window opened, hits
--   sliding          code, entries (2 bytes), hits in all; then per entry, oldest first: time of its last hit, hits
local ban, restarts, slides, clears, quota_count = ...
local EXACT_UP_TO = 20
local floor, abs = math.floor, math.abs

local function piece_size(record, at) return slides == 1 and 8 + 10 * unpack_from('>H', record, at + 2) or 12 end

local function nearest_piece(record, code)
  local at, best, least = 1, 1, math.huge
  while at <= #record do
    local distance = abs(unpack_from('>H', record, at) - code)
    if distance < least then best, least = at, distance end
    at = at + piece_size(record, at)
  end
  return best
end

-- Each of the two returns a pair of functions:
--   charge(record, at) -> the piece with one more hit, where the next piece starts, the hits before this one, when the
--                         quota next has more room, when the piece lapses, whether that has changed
--   refund(record, at) -> the piece without the hit of that time, its hits

local function counter(code, end_of)
  local fresh_end, fresh = end_of(now), pack('>HI6I4', code, now, 1)
  local function charge(record, at)
    if not record then return fresh, 1, 0, fresh_end, fresh_end, true end
    local found, opened, hits = unpack_from('>HI6I4', record, at <= #record and at or 1)
    if found ~= code then opened, hits = unpack_from('>I6I4', record, nearest_piece(record, code) + 2) end
    local ends = end_of(opened)
    if hits == 0 or ends <= now then return fresh, at + 12, 0, fresh_end, fresh_end, true end
    return pack('>HI6I4', code, opened, hits + 1), at + 12, hits, ends, ends, found ~= code
  end
  local function refund(record, at)
    local found, opened, hits = unpack_from('>HI6I4', record, nearest_piece(record, code))
    if opened <= at and hits > 0 then hits = hits - 1 end
    return pack('>HI6I4', found, opened, hits), hits
  end
  return charge, refund
end

local function log(code, count, span)
  -- Hits in one slice of time share an entry, so a log has about twenty whatever its count.
  local slice = count > EXACT_UP_TO and math.max(1, floor(span / 20)) or 1
  local lapsed, slice_start, ends = now - span, now - now % slice, now + span
  local fresh = pack('>HHI4I6I4', code, 1, 1, now, 1)
  local function charge(record, at)
    if not record then return fresh, 1, 0, ends, ends, true end
    local found, entries, hits = unpack_from('>HHI4', record, at <= #record and at or 1)
    if found ~= code or at > #record then
      at = nearest_piece(record, code)
      entries, hits = unpack_from('>HI4', record, at + 2)
    end
    local first, next_piece = at + 8, at + 8 + 10 * entries
    local time, entry_hits
    while entries > 0 do
      time, entry_hits = unpack_from('>I6I4', record, first)
      if time > lapsed then break end
      first, entries, hits = first + 10, entries - 1, hits - entry_hits
    end
    if entries == 0 then return fresh, next_piece, 0, ends, ends, true end
    local oldest, excess, entry = time, hits - count - entry_hits, first
    while excess >= 0 do -- The count was lowered, so more than the oldest entry must lapse.
      entry = entry + 10
      local lapsing
      oldest, lapsing = unpack_from('>I6I4', record, entry)
      excess = excess - lapsing
    end
    if entries > 1 then time, entry_hits = unpack_from('>I6I4', record, next_piece - 10) end
    if hits >= count then return '', next_piece, hits, oldest + span, time + span, true end
    local kept_end, latest = next_piece - 1, time > now and time or now
    if time >= slice_start then
      kept_end, entries = kept_end - 10, entries - 1
    else
      entry_hits = 0
    end
    local piece = entries == 0 and pack('>HHI4I6I4', code, 1, hits + 1, latest, entry_hits + 1)
      or pack('>HHI4c0I6I4', code, entries + 1, hits + 1, sub(record, first, kept_end), latest, entry_hits + 1)
    return piece, next_piece, hits, (entries == 0 and latest or oldest) + span, latest + span, true
  end
  local function refund(record, at)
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
  return charge, refund
end

local counts, charges, refunds = {}, {}, {}
for i = 1, quota_count do
  local count, span, end_of = use('window', select(6 * i, ...))
  local code = floor(math.log(span) * 1000)
  counts[i] = count
  if slides == 1 then
    charges[i], refunds[i] = log(code, count, span)
  else
    charges[i], refunds[i] = counter(code, end_of)
  end
end

-- The quota with the least left speaks for the list; of several, the one that stays so longest.
local function charge_all(record)
  local new, at, expiry, is_moved, all_hits = nil, 1, 0, false, 0
  local tightest, least, its_hits, its_reset = 0, 0, 0, 0
  for i = 1, quota_count do
    local piece, hits, reset, ends, moves
    piece, at, hits, reset, ends, moves = charges[i](record, at)
    local left = counts[i] - hits
    if left < 0 then left = 0 end
    if i == 1 or left < least or (left == least and reset > its_reset) then
      tightest, least, its_hits, its_reset = counts[i], left, hits, reset
    end
    if ends > expiry then expiry = ends end
    new, is_moved, all_hits = new and new .. piece or piece, is_moved or moves, all_hits + hits
  end
  if least == 0 then return REFUSE, nil, expiry, tightest, 0, its_reset - now, nil, its_hits, all_hits, expiry end
  return PASS, new, is_moved and expiry, tightest, least - 1, its_reset - now, nil, its_hits, all_hits, expiry
end

return use('limit', ban, restarts, {
  admit = charge_all,

  settle = function(record, outcome, at)
    if outcome == SUCCESS and clears == 1 then return false end
    local new, all_hits = '', 0
    for i = 1, quota_count do
      local piece, hits = refunds[i](record, at)
      new, all_hits = new .. piece, all_hits + hits
    end
    return all_hits > 0 and new
  end,

  inspect = function(record)
    local _, _, _, count, _, reset, _, hits, all_hits, expiry = charge_all(record)
    return count, hits, reset, all_hits, expiry
  end,
})
