const { execFileSync } = require('node:child_process');

const address = { host: '127.0.0.1', port: Number(process.env.REDIS_PORT) };
if (!address.port) throw new Error('start this through tests/ecosystem/run');

// Waits until the condition holds. The runner's time limit ends a wait in vain.
async function eventually(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 20));
}

const shardPorts = [0, 1, 2].map((n) => address.port + n);
const cli = (port, ...words) => execFileSync('redis-cli', ['-p', port, ...words], { encoding: 'utf8' }).trim();

// In a cluster: moves a key's slot to the next shard, behind the client's back.
async function moveSlotOf(key) {
  const slot = cli(address.port, 'CLUSTER', 'KEYSLOT', key);
  const owns = (port) => !cli(port, 'EXISTS', key).startsWith('MOVED');
  const source = shardPorts.findIndex(owns);
  const destination = shardPorts[(source + 1) % shardPorts.length];
  cli(destination, 'CLUSTER', 'MIGRATION', 'IMPORT', slot, slot);
  await eventually(() => shardPorts.every((port) => port === destination || cli(port, 'EXISTS', key).endsWith(`:${destination}`)));
}

module.exports = { address, eventually, moveSlotOf };
