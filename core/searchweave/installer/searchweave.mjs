// Puts searchweave behind DeepSeek Harness's web_search and web_fetch, by running its command line.
// `searchweave install dsh` copies this file here, and `searchweave uninstall dsh` removes it.
import { execFile } from 'node:child_process'

export const name = 'searchweave'
export const inject = ['web']

const PAGE_CHARS = 200_000
const SNIPPET_CHARS = 800
const MAX_OUTPUT_BYTES = 64 * 2 ** 20

/** `config` has the `command` to run, and may have its first `args` and more `env`. */
export function apply(ctx, config) {
  const provider = { id: name, available: () => true }

  async function run(tool, flags, text, signal) {
    // After `--` nothing is a flag, and execFile uses no shell.
    const args = [...(config?.args ?? []), tool, '--json', ...flags, '--', text]
    return replyOf(config?.command ?? 'searchweave', args, { ...(await inherited(ctx)), ...config?.env }, signal)
  }

  ctx.web.registerSearchProvider({
    ...provider,
    async search({ query, maxResults }, signal) {
      const { results, notes } = await run('search', maxResults ? [`--count=${maxResults}`] : [], query, signal)
      const sources = results.map(({ url, title, snippet, summary, published }) =>
        filled({ url, title, snippet: clipped(snippet || summary || ''), publishedAt: published }),
      )
      return { sources, truncated: false, ...filled({ content: notes.join('\n') }) }
    },
  })

  ctx.web.registerFetchProvider({
    ...provider,
    async fetch({ url }, signal) {
      const { pages, notes } = await run('fetch', [`--max-chars=${PAGE_CHARS}`], url, signal)
      const [{ content, pagination }] = pages
      const warnings = notes.filter((note) => note.startsWith('warning'))
      const body = { kind: 'text', content: [...warnings, content].join('\n\n') }
      return { url, statusCode: 200, body, truncated: pagination.returned_length < pagination.total_length }
    },
  })
}

async function inherited(ctx) {
  // To Harness, DEEPSEEK_BASE_URL is the address of its model, and not of the search service.
  const { DEEPSEEK_BASE_URL, ...env } = process.env
  const saved = await ctx.get('credentials')?.resolve('DEEPSEEK_API_KEY')
  return { ...env, ...filled({ DEEPSEEK_API_KEY: saved?.value }) }
}

function replyOf(command, args, env, signal) {
  return new Promise((resolve, reject) => {
    execFile(command, args, { env, signal, maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true }, (error, stdout, stderr) => {
      if (signal?.aborted) return reject(error ?? signal.reason)
      const reply = parsed(stdout)
      if (reply && !error) return resolve(reply)
      const failures = reply?.failures?.map(({ provider, message }) => `${provider}: ${message}`).join('; ')
      reject(new Error(`searchweave: ${failures || stderr.trim() || error?.message || 'it gave no reply'}`))
    })
  })
}

function parsed(json) {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}

function clipped(text) {
  const characters = [...text]
  return characters.length > SNIPPET_CHARS ? `${characters.slice(0, SNIPPET_CHARS - 1).join('')}…` : text
}

function filled(fields) {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value))
}
