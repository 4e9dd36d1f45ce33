-- The argument is a token (12 bytes) and the guess.
local _, tries, lease = ...
local codes = use('code', action, tries)
local WRONG, HELD, GUESSES_ADD_UP_FOR = 0, 1, 10 * 60 * 1000

if action == INSPECT then
  return codes.inspect
elseif action == ADMIT then
  return function(record, argument)
    local state, guess = codes.read(record), sub(argument, 13)
    if codes.is_locked(state) then return codes.refuse_locked(state) end
    if state.holder ~= '' then return REFUSE, nil, nil, HELD end
    if state.code == '' or guess == '' then return REFUSE, nil, nil, WRONG end
    if guess == state.code then
      state.holder, state.held_until, state.wrong, state.wrong_until = sub(argument, 1, 12), now + lease, 0, 0
      -- A resend that is on its way must not bring the code back after its use.
      if state.draft == state.code then codes.drop_draft(state) end
      return PASS, codes.write(state)
    end
    if state.wrong == 0 then state.wrong_until = now + GUESSES_ADD_UP_FOR end
    state.wrong = state.wrong + 1
    if codes.is_locked(state) then
      codes.spend(state)
      codes.drop_draft(state)
    end
    local new, expiry = codes.write(state)
    return REFUSE, new, expiry, WRONG
  end
elseif action == RENEW then
  return codes.changing(function(state, argument)
    if state.holder ~= sub(argument, 1, 12) then return false end
    state.held_until = now + lease
    return true
  end)
end

return codes.changing(function(state, argument)
  if state.holder ~= sub(argument, 1, 12) then return false end
  if action == FAILURE or action == UNDELIVERED then
    state.holder, state.held_until = '', 0
  else
    codes.spend(state)
  end
  return true
end)
