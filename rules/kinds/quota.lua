-- A record has one piece for each quota of the list. A piece starts with a 2-byte code of its span, by which it is
-- found again after the list was edited. counter.lua and log.lua keep the pieces, and return these functions:
--   ADMIT       (record, _, where its piece should be) -> as for a whole record, but with the piece; then when it
--                                                         lapses, its hits before this one, where the next one starts
--   an outcome  (record, when admitted)                -> the piece without the hit of that time, its hits
local ban, restarts, slides, clears, quota_count = ...

local function nearest_piece(record, code)
  local at, best, least = 1, 1, math.huge
  while at <= #record do
    local distance = math.abs(unpack_from('>H', record, at) - code)
    if distance < least then best, least = at, distance end
    at = at + (slides == 1 and 8 + 10 * unpack_from('>H', record, at + 2) or 12)
  end
  return best
end

local quotas = {}
for i = 1, quota_count do
  local code = math.floor(math.log((select(6 * i + 1, ...))) * 1000)
  quotas[i] = use(slides == 1 and 'log' or 'counter', action, nearest_piece, code, select(6 * i, ...))
end

if action >= UNDELIVERED then
  return use('limit', action, ban, restarts, function(record, _, at)
    if action == SUCCESS and clears == 1 then return false end
    local new, all_hits = '', 0
    for i = 1, quota_count do
      local piece, hits = quotas[i](record, at)
      new, all_hits = new .. piece, all_hits + hits
    end
    return all_hits > 0 and new
  end)
end

-- The quota with the least left speaks for the list; of several, the one that stays so longest.
local charge = quota_count == 1 and quotas[1] or function(record)
  local result, new, moved, count, left, wait, _, lapses, hits, at = quotas[1](record)
  local all_hits = hits
  for i = 2, quota_count do
    local its_result, piece, moves, its_count, its_left, its_wait, its_lapse, its_hits
    its_result, piece, moves, its_count, its_left, its_wait, _, its_lapse, its_hits, at = quotas[i](record, nil, at)
    if its_result > result or its_result == result and (its_left < left or its_left == left and its_wait > wait) then
      result, count, left, wait, hits = its_result, its_count, its_left, its_wait, its_hits
    end
    if its_lapse > lapses then lapses = its_lapse end
    new, moved, all_hits = result == PASS and new .. piece or nil, moved or moves, all_hits + its_hits
  end
  return result, new, moved and lapses, count, left, wait, nil, lapses, hits, nil, all_hits
end

return use('limit', action, ban, restarts, action == ADMIT and charge or function(record)
  local _, _, _, count, _, wait, _, _, hits, _, all_hits = charge(record)
  return count, hits, wait, all_hits or hits
end)
