-- The store's operations, each atomic because Redis runs one script at a time. ARGV is the prefix of every key, the
-- operation's name, and its arguments.
--
--   text:ID        hash  url, title, provider, total_length, expires_at, leftover, details, structure,
--                        and chunks under 0, 1, ...
--   answer:KEY     hash  body, stored_at, expires_at
--   KIND-expiry    zset  for each of those two kinds: when each entry expires,
--   KIND-order     zset  which is evicted first,
--   KIND-sizes     hash  and the bytes of each, with their sum under "#bytes" and a count of uses under "#uses"
--   tallies        hash  "DAY COLUMN PROVIDER" to a number
--   caller-tallies hash  "DAY COLUMN CALLER" to a named caller's share of that
--   tokens         hash  NAME to a token's record, or to "" once it is removed, and "NAME used" to its last use
--   spend          hash  DAY to what all providers cost
--   writer:ID      text  the number of the last batch of tallies that a process wrote, for a day
--   throttle:KEY   text  the state of a rate limit and pause, under a digest of whose they are
--
-- Only the first two and the last hold text, and they carry Redis's own expiry, so they go with no sweep.

local prefix, position = ARGV[1], 2

local function take()
    position = position + 1
    return ARGV[position]
end

local function entry(kind, id) return prefix .. kind .. ":" .. id end
local function expiry(kind) return prefix .. kind .. "-expiry" end
local function order(kind) return prefix .. kind .. "-order" end
local function sizes(kind) return prefix .. kind .. "-sizes" end
local function number_at(key, field) return tonumber(redis.call("HGET", key, field)) or 0 end

local function drop(kind, id)
    redis.call("UNLINK", entry(kind, id))
    redis.call("ZREM", expiry(kind), id)
    redis.call("ZREM", order(kind), id)
    redis.call("HINCRBY", sizes(kind), "#bytes", 0 - number_at(sizes(kind), id))
    redis.call("HDEL", sizes(kind), id)
end

local function drop_expired(kind, now)
    for _, id in ipairs(redis.call("ZRANGEBYSCORE", expiry(kind), "-inf", now)) do drop(kind, id) end
end

local function evict_down_to(kind, entries, bytes)
    while redis.call("ZCARD", order(kind)) > entries or number_at(sizes(kind), "#bytes") > bytes do
        local id = redis.call("ZRANGE", order(kind), 0, 0)[1]
        if not id then return redis.call("UNLINK", sizes(kind)) end
        drop(kind, id)
    end
end

-- Uses are counted, not timed, so the replicas' clocks cannot upset the order. Leftovers sort below every page.
local function mark_used(kind, id, leftover)
    local use = redis.call("HINCRBY", sizes(kind), "#uses", 1)
    redis.call("ZADD", order(kind), leftover == "1" and use - 2 ^ 52 or use, id)
end

-- Lists an entry. Its hash is written next, in the same transaction: Lua would be slow to copy megabytes of text.
local function admit(kind, id, size, expires_at, leftover)
    if redis.call("HEXISTS", sizes(kind), id) == 1 then drop(kind, id) end
    mark_used(kind, id, leftover)
    redis.call("ZADD", expiry(kind), expires_at, id)
    redis.call("HSET", sizes(kind), id, size)
    redis.call("HINCRBY", sizes(kind), "#bytes", size)
end

local function is_live(kind, id, now)
    if number_at(entry(kind, id), "expires_at") > tonumber(now) then return true end
    pcall(drop_expired, kind, now) -- A server that cannot be written can still be read.
    return false
end

local operations = {}

function operations.save()
    local now, entries, bytes = take(), take(), take()
    drop_expired("text", now)
    evict_down_to("text", tonumber(entries), tonumber(bytes))
    while position < #ARGV do admit("text", take(), take(), take(), take()) end
end

function operations.read()
    local id, now, first, stop, with_structure = take(), take(), take(), take(), take()
    if not is_live("text", id, now) then return end
    local key = entry("text", id)
    local reply = redis.call("HMGET", key, "url", "title", "provider", "total_length", "expires_at", "leftover")
    table.insert(reply, redis.call("HGET", key, "details") or "")
    table.insert(reply, with_structure == "1" and redis.call("HGET", key, "structure") or "")
    pcall(mark_used, "text", id, reply[6])
    for number = tonumber(first), tonumber(stop) - 1 do
        local chunk = redis.call("HGET", key, number)
        if not chunk then break end
        table.insert(reply, chunk)
    end
    return reply
end

function operations.remember()
    local now, bytes = take(), take()
    drop_expired("answer", now)
    admit("answer", take(), take(), take())
    evict_down_to("answer", math.huge, tonumber(bytes))
end

function operations.recall()
    local key, now = take(), take()
    if is_live("answer", key, now) then return redis.call("HMGET", entry("answer", key), "body", "stored_at") end
end

-- No figure goes below zero. Returns what was added.
local function increase(key, field, amount)
    local held = number_at(prefix .. key, field)
    if held + amount < 0 then amount = 0 - held end
    redis.call("HINCRBY", prefix .. key, field, amount)
    return amount
end

local function add(day, column, provider, caller, amount)
    local field = day .. " " .. column .. " "
    local added = increase("tallies", field .. provider, amount)
    if column == "spend" then increase("spend", day, added) end
    if caller ~= "" then increase("caller-tallies", field .. caller, amount) end
end

-- A writer that got no answer sends its batch again, though the first may have arrived.
function operations.record()
    local writer, number = entry("writer", take()), tonumber(take())
    if number > 0 then
        if number <= (tonumber(redis.call("GET", writer)) or 0) then return end
        redis.call("SET", writer, number, "EX", 86400)
    end
    while position < #ARGV do add(take(), take(), take(), take(), take()) end
end

function operations.charge()
    local day, provider, amount, daily, monthly = take(), take(), take(), tonumber(take()), tonumber(take())
    local caller, callers_daily = take(), tonumber(take())
    if monthly then
        local spent = 0
        for number = 1, 31 do
            spent = spent + number_at(prefix .. "tallies", ("%s%02d spend %s"):format(day:sub(1, 8), number, provider))
        end
        if spent + amount > monthly then return "monthly" end
    end
    if daily and number_at(prefix .. "spend", day) + amount > daily then return "daily" end
    if callers_daily and number_at(prefix .. "caller-tallies", day .. " spend " .. caller) + amount > callers_daily then
        return "caller"
    end
    add(day, "spend", provider, caller, amount)
end

function operations.throttle()
    return redis.call("GET", entry("throttle", take())) or ""
end

function operations.swap_throttle()
    local key, old, new, lifetime_ms = entry("throttle", take()), take(), take(), take()
    if (redis.call("GET", key) or "") == old then return redis.call("SET", key, new, "PX", lifetime_ms) end
end

function operations.hash()
    return redis.call("HGETALL", prefix .. take())
end

local function has_token(name) return (redis.call("HGET", prefix .. "tokens", name) or "") ~= "" end

function operations.add_token()
    local name, record = take(), take()
    if has_token(name) then return end
    redis.call("HSET", prefix .. "tokens", name, record)
    redis.call("HDEL", prefix .. "tokens", name .. " used")
    return 1
end

function operations.remove_token()
    local name = take()
    if not has_token(name) then return end
    redis.call("HSET", prefix .. "tokens", name, "")
    return 1
end

function operations.mark_token_used()
    local name, now = take(), take()
    if has_token(name) then redis.call("HSET", prefix .. "tokens", name .. " used", now) end
end

function operations.sweep()
    local now = take()
    drop_expired("text", now)
    drop_expired("answer", now)
end

return operations[ARGV[2]]()
