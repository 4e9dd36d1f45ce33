-- One "N per span". For a calendar window, the gateway sends the edges of the three windows around its own time.
-- Returns a function from when a window opened to when it ends.
local span, earlier, starts, ends, later = ...
if ends == 0 then return function(opened) return opened + span end end

if now < earlier or now >= later then -- The clocks are far apart, which only minutes and hours can be.
  starts = now - (now - starts) % span
  ends = starts + span
elseif now < starts then
  starts, ends = earlier, starts
elseif now >= ends then
  starts, ends = ends, later
end
return function(opened) return opened >= starts and ends or 0 end
