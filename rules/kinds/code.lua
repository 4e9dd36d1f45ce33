-- The record that send_code and check_code share, as a table. Times are 6 bytes of milliseconds; codes and tokens
-- have a byte of length in front.
--   code, born, valid_until     the code that is accepted
--   holder, held_until          the request that is using it
--   draft, sender, draft_until  a new code that is on its way, and its only sender's token
--   wrong, wrong_until          the wrong guesses (2 bytes), and when they are forgotten
local tries = ...
local FORMAT = '>Bc0I6I6Bc0I6Bc0Bc0I6HI6'
local LOCKED = 2
local shared = {}

function shared.spend(state) state.code, state.valid_until, state.holder, state.held_until = '', 0, '', 0 end

function shared.drop_draft(state) state.draft, state.sender, state.draft_until = '', '', 0 end

function shared.read(record)
  local state = {born = 0, valid_until = 0, held_until = 0, draft_until = 0, wrong_until = 0, holder = ''}
  if record then
    state.code, state.born, state.valid_until, state.holder, state.held_until, state.draft, state.sender,
      state.draft_until, state.wrong, state.wrong_until = unpack_from(FORMAT, record)
  end
  -- A holder that was not heard of again may have used the code.
  if (state.holder ~= '' and state.held_until or state.valid_until) <= now then shared.spend(state) end
  if state.draft_until <= now then shared.drop_draft(state) end
  if state.wrong_until <= now then state.wrong, state.wrong_until = 0, 0 end
  return state
end

function shared.write(state)
  return pack(FORMAT, #state.code, state.code, state.born, state.valid_until, #state.holder, state.holder,
              state.held_until, #state.draft, state.draft, #state.sender, state.sender, state.draft_until, state.wrong,
              state.wrong_until),
    math.max(state.valid_until, state.held_until, state.draft_until, state.wrong_until)
end

function shared.is_locked(state) return state.wrong >= tries end

function shared.refuse_locked(state) return REFUSE, nil, nil, LOCKED, state.wrong_until - now end

-- Makes the function for an action of one that edits the state, and tells whether it has.
function shared.changing(edit)
  return function(record, argument)
    local state = shared.read(record)
    if edit(state, argument) then return shared.write(state) end
  end
end

function shared.inspect(record)
  local state = shared.read(record)
  return math.max(0, state.valid_until - now), state.wrong, shared.is_locked(state) and state.wrong_until - now or 0
end

return shared
