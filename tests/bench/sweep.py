"""Measures the commands on keys beside the first peer, on small values and big ones, and lists those where Aerie is behind."""

import contextlib
import statistics

from client import Client
from harness import Server, contenders, option_parser, positive, run

FILL = """
local n = tonumber(ARGV[1])
redis.call('FLUSHALL')
for i = 1, n do
  local item = 'item' .. i
  redis.call('RPUSH', 'list', item) redis.call('RPUSH', 'numbers', i * 7919 % n)
  redis.call('SADD', 'set', item) redis.call('SADD', 'set2', 'item' .. 2 * i) redis.call('SADD', 'ints', i)
  redis.call('HSET', 'hash', item, i) redis.call('HSETEX', 'timed', 'EX', 100000, 'FIELDS', 1, item, i)
  redis.call('ZADD', 'zset', i, item) redis.call('ZADD', 'zset2', i, 'item' .. 2 * i) redis.call('ZADD', 'lex', 0, item)
  redis.call('GEOADD', 'geo', 13 + i / n, 52 + i * 7919 % n / n, item)
  redis.call('XADD', 'stream', i .. '-1', 'field', item) redis.call('XADD', 'queue', i .. '-1', 'field', item)
  redis.call('APPEND', 'text', 'some text ') redis.call('PFADD', 'sketch', item) redis.call('PFADD', 'sketch2', i)
  redis.call('ARSET', 'array', i, item) redis.call('SET', 'key' .. i, i)
end
redis.call('MSET', 'a', string.rep('ab', math.min(n, 200)), 'b', string.rep('ba', math.min(n, 200)), 'count', 1, 'real', 1)
redis.call('XGROUP', 'CREATE', 'stream', 'group', 0)
redis.call('XREADGROUP', 'GROUP', 'group', 'ann', 'STREAMS', 'stream', '>')
redis.call('XGROUP', 'CREATE', 'queue', 'group', '$')
redis.call('XADD', 'crowd', '1-1', 'field', 1)
for i = 1, math.min(n, 1000) do
  redis.call('XGROUP', 'CREATE', 'crowd', 'group' .. i, 0)
  redis.call('XREADGROUP', 'GROUP', 'group' .. i, 'ann', 'STREAMS', 'crowd', '>')
end
"""

# The commands of a row take turns, and together leave the data about as it was.
ROWS = """
GET text; SET new v; SET new v EX 100 GET; SETEX new 100 v; PSETEX new 100000 v; SETNX a v; GETSET new v; GETEX a EX 1000
MGET a b count; MSET x 1 y 2; MSETNX a 1 b 2; MSETEX 2 x 1 y 2 EX 100; STRLEN text; GETRANGE text 2 50; SUBSTR text 2 50
SETRANGE text 5 x; APPEND new v & DEL new; SET new v & GETDEL new; DELEX a IFEQ no; DIGEST text; LCS a b
INCR count; DECR count; INCRBY count 5; DECRBY count 5; INCRBYFLOAT real 0.5; INCREX count
GETBIT text 7; SETBIT text 7 1; BITCOUNT text; BITPOS text 1; BITFIELD text INCRBY u8 0 1; BITFIELD_RO text GET u8 0
BITOP AND new text text; BITOP NOT new text; BITOP ONE new text a text; BITOP DIFF new text a
PFADD sketch item1; PFCOUNT sketch; PFCOUNT sketch sketch2; PFMERGE new sketch sketch2
EXISTS list; TYPE list; TOUCH list; TTL list; PTTL list; EXPIRETIME list; PEXPIRETIME list; OBJECT ENCODING list
EXPIRE list 1000 & PERSIST list; PEXPIRE list 1000000; EXPIREAT list 4000000000; PEXPIREAT list 4000000000000
SET new v & UNLINK new; SET new v & RENAME new other; RENAMENX a b; MOVE missing 1; RANDOMKEY; DBSIZE; KEYS key1*; SCAN 0
COPY list new REPLACE; COPY hash new REPLACE; COPY set new REPLACE; COPY zset new REPLACE; COPY stream new REPLACE
DUMP text; DUMP list; DUMP hash; DUMP set; DUMP zset; DUMP stream; MEMORY USAGE hash
SORT numbers; SORT_RO list ALPHA LIMIT 0 10; SORT numbers BY key* GET key* STORE new
LPUSH list v & LPOP list; RPUSH list v & RPOP list; LPUSHX list v & BLPOP list 0; RPUSHX list v & BRPOP list 0
LPUSH list v & LMPOP 1 list LEFT; LPUSH list v & BLMPOP 0 1 list LEFT; LLEN list; LINDEX list 5; LSET list 5 item6; LRANGE list 0 -1
LINSERT list BEFORE item5 v & LREM list 1 v; RPUSH list v & LREM list -1 v; LREM list 0 none; LPOS list none; RPUSH list v & LTRIM list 0 -2
LMOVE list list LEFT RIGHT; BLMOVE list list LEFT RIGHT 0; RPOPLPUSH list list; BRPOPLPUSH list list 0
SADD set v & SREM set v; SADD ints 0 & SREM ints 0; SCARD set; SISMEMBER set item5; SMISMEMBER set item5 none; SMEMBERS set; SMEMBERS ints
SRANDMEMBER set; SRANDMEMBER set 5; SADD set {next} & SPOP set; SMOVE set set2 item1 & SMOVE set2 set item1; SSCAN set 0
SINTER set set2; SUNION set set2; SDIFF set set2; SINTERCARD 2 set set2; SINTERSTORE new set set2; SUNIONSTORE new set set2
SDIFFSTORE new set set2
HSET hash v 1 & HDEL hash v; HMSET hash item1 1 item2 2; HSETNX hash item1 1; HGET hash item5; HMGET hash item5 none; HEXISTS hash item5
HSTRLEN hash item5; HLEN hash; HGETALL hash; HKEYS hash; HVALS hash; HINCRBY hash item5 1; HINCRBYFLOAT hash item5 0.5; HSCAN hash 0
HRANDFIELD hash; HRANDFIELD hash 5 WITHVALUES; HSET hash v 1 & HGETDEL hash FIELDS 1 v; HGETEX timed EX 1000 FIELDS 1 item5
HSETEX timed EX 1000 FIELDS 1 item5 5; HEXPIRE timed 1000 FIELDS 1 item5 & HPERSIST timed FIELDS 1 item5; HTTL timed FIELDS 1 item5
HPEXPIRE timed 1000000 FIELDS 1 item5; HEXPIREAT timed 4000000000 FIELDS 1 item5; HPEXPIREAT timed 4000000000000 FIELDS 1 item5
HPTTL timed FIELDS 1 item5; HEXPIRETIME timed FIELDS 1 item5; HPEXPIRETIME timed FIELDS 1 item5
ZADD zset 5.5 v & ZREM zset v; ZINCRBY zset 1 item5; ZCARD zset; ZSCORE zset item5; ZMSCORE zset item5 none; ZRANK zset item5
ZREVRANK zset item5; ZCOUNT zset 2 5000; ZLEXCOUNT lex [item2 +; ZRANGE zset 0 -1; ZREVRANGE zset 0 -1 WITHSCORES; ZSCAN zset 0
ZRANGEBYSCORE zset 2 50; ZREVRANGEBYSCORE zset 50 2; ZRANGEBYLEX lex - + LIMIT 0 50; ZREVRANGEBYLEX lex + - LIMIT 0 50
ZRANGESTORE new zset 0 -1; ZRANDMEMBER zset; ZRANDMEMBER zset 5; ZADD zset 0 v & ZPOPMIN zset; ZADD zset inf v & ZPOPMAX zset
ZADD zset 0 v & BZPOPMIN zset 0; ZADD zset inf v & BZPOPMAX zset 0; ZADD zset 0 v & ZMPOP 1 zset MIN; ZADD zset 0 v & BZMPOP 0 1 zset MIN
ZADD zset 0 v & ZREMRANGEBYRANK zset 0 0; ZADD zset 0 v & ZREMRANGEBYSCORE zset 0 0; ZADD lex 0 a & ZREMRANGEBYLEX lex - [a
ZUNION 2 zset zset2; ZINTER 2 zset zset2; ZDIFF 2 zset zset2; ZINTERCARD 2 zset zset2; ZUNIONSTORE new 2 zset zset2
ZINTERSTORE new 2 zset zset2; ZDIFFSTORE new 2 zset zset2
GEOADD geo 13.5 52.5 item5; GEOPOS geo item5; GEODIST geo item1 item5; GEOHASH geo item5; GEOSEARCH geo FROMLONLAT 13.5 52.5 BYRADIUS 20 km ASC
GEOSEARCHSTORE new geo FROMMEMBER item5 BYBOX 20 20 km; GEORADIUS geo 13.5 52.5 20 km WITHDIST; GEORADIUS_RO geo 13.5 52.5 20 km COUNT 5
GEORADIUSBYMEMBER geo item5 20 km WITHCOORD; GEORADIUSBYMEMBER_RO geo item5 20 km
XADD queue MAXLEN 10000 * f v; XADD queue * f v & XTRIM queue MAXLEN ~ 10000; XLEN stream; XRANGE stream - +; XREVRANGE stream + -
XREAD COUNT 10 STREAMS stream 0; XADD queue * f v & XREADGROUP GROUP group ann NOACK STREAMS queue >; XACK stream group 0-1
XDEL stream 0-1; XDELEX crowd DELREF IDS 1 5-1; XDELEX crowd ACKED IDS 1 1-1; XACKDEL stream group IDS 1 0-1; XPENDING stream group
XPENDING stream group - + 10; XCLAIM stream group bob 0 5-1; XAUTOCLAIM stream group bob 0 0 COUNT 10; XNACK stream group FAIL IDS 1 5-1
XINFO STREAM stream; XINFO GROUPS crowd; XINFO CONSUMERS stream group; XGROUP CREATE stream new 0 & XGROUP DESTROY stream new
XSETID stream 99999-1; XCFGSET stream IDMP-DURATION 100
ARSET array 5 v; ARGET array 5; ARMSET array 5 v 7 w; ARMGET array 5 7; ARGETRANGE array 0 100; ARLEN array; ARCOUNT array
ARSET array 5 v & ARDEL array 5; ARSET array 5 v & ARDELRANGE array 5 6; ARSCAN array 0 100000; ARINFO array; ARRING ring 100 v
ARINSERT new v & DEL new; ARNEXT array; ARSEEK array 3; ARLASTITEMS array 5; AROP array 0 100000 USED; ARGREP array 0 100000 MATCH m5
WATCH a & UNWATCH; MULTI & INCR count & EXEC; EVAL return(1) 0; PUBLISH news v; PING; ECHO v; TIME
"""


def rows():
    return [row.split(" & ") for line in ROWS.strip().splitlines() for row in line.split("; ")]


def main():
    parser = option_parser("sweep", __doc__)
    parser.add_argument("--only", action="append", metavar="WORD", help="repeatable; only rows that have it")
    parser.add_argument("--rounds", type=positive, default=3, help="the median of this many runs is reported")
    parser.add_argument("--below", type=float, default=1, help="lists the rows whose ratio is less")
    options = parser.parse_args()
    ratios = []
    with contextlib.ExitStack() as stack:
        servers = [Server(*binary, stack) for binary in contenders(options)[:2]]
        print(f"| commands | items | ratio to {servers[1].name} |\n|---|---:|---:|")
        for size in (10, 5000):
            for templates in rows():
                if not any(word in " ".join(templates) for word in options.only or [""]):
                    continue
                for server in servers:
                    Client(server).must("EVAL", FILL, 0, size)
                load = {"connections": 2, "pipeline": 16 * len(templates), "milliseconds": 25}
                rounds = [[server.rate(templates, **load) for server in servers] for _ in range(options.rounds)]
                ratios.append(statistics.median(ours / theirs for ours, theirs in rounds))
                if ratios[-1] < options.below:
                    print(f"| {', '.join(templates)} | {size:,} | {ratios[-1]:.2f} |", flush=True)
    print(f"\nThe median of {len(ratios)} rows is {statistics.median(ratios):.2f}, and {sum(ratio < 1 for ratio in ratios)} are below 1.")


if __name__ == "__main__":
    run(main)
