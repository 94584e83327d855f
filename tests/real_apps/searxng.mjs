// Prints a search through LangChain.js's SearXNG tool.
import { SearxngSearch } from '@langchain/community/tools/searxng_search'

const [apiBase] = JSON.parse(process.argv[1])
console.log(`[${await new SearxngSearch({ apiBase }).invoke('東京 tides')}]`)
