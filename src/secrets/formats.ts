// Credential formats that secretlint's recommended rules lack. The prefixes and lengths agree with the default rule sets
// of Gitleaks and Betterleaks, whose scanners are native programs that npm does not offer for every platform.

const alphanumeric = (length: number | string): string => `[A-Za-z0-9]{${length}}`;
const hex = (length: number | string): string => `[a-f0-9]{${length}}`;
const base64Url = (length: number | string): string => `[\\w-]{${length}}`;
const base64 = (length: number | string): string => `[A-Za-z0-9+/]{${length}}={0,2}`;

/** The source of a regular expression for each rule. A match starts with a fixed prefix, at a word boundary. */
export const PREFIXED_FORMATS: Record<string, string> = {
  // Model providers and related services
  anthropic: `sk-ant-[a-z]{3,5}\\d\\d-${base64Url('80,')}`,
  bedrock: `ABSK${base64('109,')}|bedrock-api-key-${base64('100,')}`,
  cerebras: `csk-${alphanumeric(48)}`,
  e2b: `e2b_${hex(40)}`,
  firecrawl: `fc-${hex(32)}`,
  google: `AIza${base64Url(35)}|AQ\\.Ab8RN6${base64Url(44)}|GOCSPX-${base64Url(28)}|ya29\\.${base64Url('50,')}`,
  jina: `jina_${base64Url(60)}`,
  langsmith: `lsv2_(?:pt|sk)_${hex(32)}_${hex(10)}`,
  nvidia: `nvapi-${base64Url('60,70')}`,
  openrouter: `sk-or-v1-${alphanumeric(64)}`,
  perplexity: `pplx-${alphanumeric(48)}`,
  pinecone: `pcsk_${alphanumeric('5,6')}_${alphanumeric(63)}`,
  replicate: `r8_${alphanumeric(37)}`,
  runpod: `rpa_${alphanumeric(46)}`,
  tavily: `tvly-(?:[a-z]{3,6}-)?${alphanumeric('32,')}`,
  together: `tgp_v1_${base64Url(43)}`,
  wandb: `wandb_v1_\\w{77}`,
  xai: `xai-${alphanumeric('70,120')}`,
  // OpenAI, DeepSeek, Moonshot, Qwen, MiniMax, Langfuse and many gateways share this prefix.
  'api-key': `sk-(?:(?:proj|svcacct|admin|api|lf)-${base64Url('36,')}|${alphanumeric('32,')})`,
  // Hosting and infrastructure
  age: `AGE-SECRET-KEY-1[A-Z0-9]{58}`,
  alibaba: `LTAI${alphanumeric(20)}`,
  deno: `ddp_${alphanumeric(36)}`,
  digitalocean: `do[opr]_v1_${hex(64)}`,
  docker: `dckr_oat_${base64Url(32)}|SWMTKN-1-[a-z0-9-]{75,}`,
  doppler: `dp\\.(?:pt|sa|ct|st(?:\\.[\\w-]{2,35})?)\\.${alphanumeric('40,44')}`,
  elastic: `essu_${base64Url('60,')}`,
  fly: `fo1_${base64Url(43)}|fm[12][ar]?_${base64('100,')}`,
  heroku: `HRKU-${base64Url('36,60')}`,
  mongodb: `mdb_sa_sk_${base64Url(40)}`,
  neon: `napi_${alphanumeric(64)}`,
  netlify: `nfp_${alphanumeric(36)}`,
  openshift: `sha256~${base64Url(43)}`,
  planetscale: `pscale_(?:tkn|oauth|pw)_${base64Url('32,64')}`,
  pulumi: `pul-${hex(40)}`,
  render: `rnd_${alphanumeric(28)}`,
  supabase: `sbp_${hex(40)}|sb_secret_${base64Url(31)}`,
  // Source hosting, CI and package registries
  artifactory: `AKCp${alphanumeric('68,70')}`,
  atlassian: `ATATT${base64Url('100,')}(?:=[A-F0-9]{8})?|BBDC-${base64('32,')}`,
  buildkite: `bk(?:ua|aa|ar|ct|pt|pat)_${base64Url('40,')}`,
  circleci: `CCIPAT_${alphanumeric(22)}_${hex(40)}`,
  clojars: `CLOJARS_${alphanumeric(60)}`,
  gitlab: `gl(?:cbt|dt|ffct|ft|imt|agent|oas|ptt|rt|soat)-${base64Url('20,')}|GR1348941${base64Url(20)}`,
  nuget: `oy2[a-z0-9]{43}`,
  pypi: `pypi-AgE${base64Url('50,')}`,
  rubygems: `rubygems_${hex(48)}`,
  sonar: `sq[apu]_${hex(40)}`,
  sourcegraph: `sgp_(?:\\w{5,16}_)?${hex(40)}`,
  // Monitoring
  dynatrace: `dt0c01\\.${alphanumeric(24)}\\.${alphanumeric(64)}`,
  newrelic: `NRAK-[A-Z0-9]{27}|NRII-${base64Url(32)}`,
  posthog: `phx_${alphanumeric('41,49')}`,
  sentry: `sntryu_${hex(64)}|sntrys_eyJ${base64('50,')}_${base64(43)}`,
  // Messaging, payments and other services
  airtable: `pat${alphanumeric(14)}\\.${hex(64)}`,
  apify: `apify_api_${alphanumeric('34,38')}`,
  brevo: `xkeysib-${hex(64)}-${alphanumeric(16)}`,
  dropbox: `sl\\.(?:u\\.)?${base64Url('130,')}`,
  easypost: `EZ[AT]K${alphanumeric(54)}`,
  facebook: `EAA[MC]${alphanumeric('100,')}`,
  mailgun: `key-${hex(32)}`,
  mapbox: `sk\\.eyJ1Ijoi${base64Url('15,')}\\.${base64Url(22)}`,
  paddle: `pdl_live_apikey_\\w{53}`,
  postman: `PMAK-${hex(24)}-${hex(34)}`,
  resend: `re_${alphanumeric(8)}_${alphanumeric(24)}`,
  shippo: `shippo_(?:live|test)_${hex(40)}`,
  slack: `xox[ces]-\\d${base64Url('40,')}`,
  square: `sq0(?:atp|csp)-${base64Url('22,43')}|EAAA${base64Url(60)}`,
  stripe: `whsec_${base64('32,')}`,
  twilio: `SK${hex(32)}`,
};

/** Services whose keys have no prefix, and are recognized by the name that they are assigned to. */
const SERVICES =
  'assemblyai|auth0|aws|azure|cloudflare|cloudinary|codecov|cohere|datadog|deepgram|deepseek|discord|' +
  'elevenlabs|fastly|fireworks|gemini|heroku|hubspot|mailchimp|mailgun|mistral|okta|openai|pagerduty|snyk|together|' +
  'twilio|twitter|vercel|voyage|zendesk';

/** Formats without a prefix of their own. The first group, or else the whole match, is the credential. */
export const CONTEXTUAL_FORMATS: Record<string, RegExp> = {
  azure:
    /\b(?:Account|SharedAccess)Key=([A-Za-z0-9+/]{43,86}={1,2})|(?<![\w~.-])[\w~.]{3}\dQ~[\w~.-]{31,34}(?![\w~.-])/dg,
  discord: /\bdiscord(?:app)?\.com\/api\/webhooks\/\d{17,20}\/([\w-]{60,})/dg,
  jwt: /(?<![\w-])eyJ[\w-]{15,}\.eyJ[\w-]{15,}\.[\w-]{43,}/dg,
  // These start at their fixed text and look behind, which is several times faster.
  mailchimp: /-us\d{1,2}\b(?<=\b([a-f0-9]{32}-us\d{1,2}))/dg,
  telegram: /:AA[\w-]{33}(?![\w-])(?<=(\d{8,10}:AA[\w-]{33}))/dg,
  terraform: /\.atlasv1\.[\w-]{60,70}(?<=\b([A-Za-z0-9]{14}\.atlasv1\.[\w-]{60,70}))/dg,
  'service-key': new RegExp(
    `(?:${SERVICES})[\\w.-]{0,20}(?:key|token|secret)["']? {0,3}(?:=>?|:=?) {0,3}["'\`]?((?=[a-z_-]{0,40}\\d)[\\w-]{32,})`,
    'dgi',
  ),
};
