-- The wrk script. Its arguments are name=value pairs:
--   shape, path   which of the requests below, and where it goes
--   detail        what that shape needs
--   keys          how many different clients take turns
--   connections   how many wrk holds
--   first         where values that must never repeat begin
--   count         stop after so many replies; 0 runs until wrk is interrupted
local FORM = "application/x-www-form-urlencoded"
local given = {}
local head, keys, first, build
local sent, answered = 0, 0
local shapes, codes = {}, {}

local function address(n) return ("10.%d.%d.%d"):format(bit.rshift(n, 16) % 256, bit.rshift(n, 8) % 256, n % 256) end

local function get(n, headers)
  return ("GET %s%sX-Forwarded-For: %s\r\n%s\r\n"):format(given.path, head, address(n), headers)
end

local function post(n, type, body, path)
  return ("POST %s%sX-Forwarded-For: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s"):format(
    path or given.path, head, address(n), type, #body, body)
end

local function with_token(n, token)
  return get(n, ("Cookie: session=s%d\r\nIdempotency-Key: k%d\r\n"):format(token, token))
end

function shapes.get(n) return get(n, "") end

function shapes.sms(n) return post(n, FORM, ("phone_number=138%08d&scene=login"):format(n)) end

function shapes.signup(n)
  return post(n, "application/json", ('{"name":"Li Lei","email":"user.%d@example.com"}'):format(first + sent))
end

-- The detail is a format with room for two and four digits.
function shapes.phone(n)
  return post(n, FORM, "phone_number=" .. given.detail:format(n / 10000 % 100, n % 10000) .. "&scene=login")
end

function shapes.token(n) return with_token(n, first + sent) end

-- Fifty times each token, far enough apart that the first has been answered.
function shapes.repeats()
  local apart = 4 * tonumber(given.connections)
  return with_token(1, first + sent % apart + apart * math.floor(sent / apart / 50))
end

function shapes.each_twice() return get(first + math.floor(sent / 2), "") end

-- Checks each code that the app has reported, and otherwise asks for another.
local sends = 0
function shapes.codes(n)
  local check = table.remove(codes)
  if check then return post(n, FORM, check, "/check_code") end
  sends = sends + 1
  assert(sends <= sent / 2 + given.connections + 1, "the app reports no codes")
  return shapes.sms(first + sent)
end

-- The detail is the content type of the file "body".
local fixed
function shapes.body()
  fixed = fixed or post(1, given.detail, assert(io.open("body")):read("*a"))
  return fixed
end

local function on_response(_, headers)
  answered = answered + 1
  if given.shape == "codes" and headers.Sent then
    codes[#codes + 1] = ("phone_number=%%2B%s&code=%s"):format(headers.Sent:match("(%d+) (%d+)"))
  end
  if answered == tonumber(given.count) then
    wrk.thread:stop()
    print("enough")
  end
end

function init(args)
  for _, pair in ipairs(args) do
    local name, value = pair:match("(%w+)=(.*)")
    given[name] = value
  end
  keys, first, build = tonumber(given.keys), tonumber(given.first), shapes[given.shape]
  head = " HTTP/1.1\r\n"
  for name, value in pairs(wrk.headers) do head = head .. name .. ": " .. value .. "\r\n" end
  -- wrk is faster when it need not hand over replies.
  if given.count ~= "0" or given.shape == "codes" then response = on_response end
end

function request()
  sent = sent + 1
  return build(sent * 7919 % keys)
end

function done(summary, latency)
  local errors = summary.errors
  print(('{"requests":%d,"seconds":%f,"refused":%d,"errors":%d,"p99_ms":%f}'):format(
    summary.requests, summary.duration / 1e6, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout, latency:percentile(99) / 1e3))
end
