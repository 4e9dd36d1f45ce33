-- A new code is only a draft until its send has gone out, so a failed send makes none. Sends that overlap share it.
-- The argument is a token (12 bytes), a fresh code and ':'. In a settlement, the code that was sent follows.
local valid, tries, lease = ...
local codes = use('code', action, tries)

if action == INSPECT then
  return codes.inspect
elseif action == ADMIT then
  return function(record, argument)
    local state = codes.read(record)
    if codes.is_locked(state) then return codes.refuse_locked(state) end
    if state.code ~= '' and state.holder == '' and now < state.born + 3 * valid then
      -- The draft keeps the code alive, should it lapse while this send is on its way.
      if state.draft ~= state.code then codes.drop_draft(state) end
      argument = sub(argument, 1, 12) .. state.code .. ':'
    end
    if state.draft == '' then
      state.draft, state.sender = sub(argument, 13, -2), sub(argument, 1, 12)
    else
      state.sender = ''
    end
    state.draft_until = now + lease
    local new, expiry = codes.write(state)
    return PASS, new, expiry, 0, 0, 0, state.draft
  end
elseif action == RENEW then
  return codes.changing(function(state)
    if state.draft == '' then return false end
    state.draft_until = now + lease
    return true
  end)
end

return codes.changing(function(state, argument)
  local sent = string.match(argument, ':(%d+)$', 13)
  if action == SUCCESS or action == UNKNOWN then
    if sent ~= state.code then
      if sent ~= state.draft then return false end
      codes.spend(state)
      state.code, state.born = sent, now
    end
    state.valid_until = now + valid
    if sent == state.draft then codes.drop_draft(state) end
  elseif state.sender == sub(argument, 1, 12) then
    codes.drop_draft(state)
  end
  return true
end)
