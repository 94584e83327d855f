// Loads a plugin into DeepSeek Harness's real web service, and prints a search and a fetch through it.
import { Context } from '@deepseek-ai/cordis'
import Web from '@deepseek-ai/dsh-web'

const [providers, plugin] = JSON.parse(process.argv[1])
const ctx = new Context()
await ctx.plugin(Web, providers)
await ctx.plugin(await import(plugin.name), plugin.config)
const found = await ctx.web.search({ query: '--help tide tables', maxResults: 2 })
const page = await ctx.web.fetch({ url: found.sources[0].url })
const cancelled = await ctx.web.search({ query: 'unwanted' }, AbortSignal.timeout(1)).catch((error) => error.name)
console.log(JSON.stringify({ found, page, cancelled }))
