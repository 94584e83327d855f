// Prints three searches and an extract through Tavily's JavaScript SDK.
import { tavily } from '@tavily/core'
import axios from 'axios'

const [baseUrl, apiKey] = JSON.parse(process.argv[1])
// This release has no setting for its address.
axios.interceptors.request.use((request) => ({ ...request, url: baseUrl + new URL(request.url).pathname }))
const client = tavily({ apiKey })
const found = await client.search('tides')
const older = await client.search('neaps', { end_date: '2026-12-01' })
await client.search('springs', { topic: 'news' })
const extracted = await client.extract([found.results[0].url])
console.log(JSON.stringify({ found, older, extracted }))
