"""What walls say, by language. Each entry is a pattern for one sentence in lower case.

A notice is spelled as a site says it to its visitor, so that a sentence about such notices does not match.
"""

from typing import NamedTuple


class Language(NamedTuple):
    """The notices of each kind of wall, and the words that tell a wall's other sentences from prose.

    `addresses` speak to the reader, `subjects` are what a wall's small print is about, and `reports` introduce a
    notice that is only being told of. `no_text` is a notice about ad blockers, which some remote readers use.
    """

    bot_check: str
    consent: str
    login: str
    needs_scripts: str
    gone: str
    addresses: str
    subjects: str
    reports: str = ""
    no_text: str = ""


# The start of a sentence, or of its clause after an apology or a status code.
_START = r"(^\W*(404\W+)?|[,:!|·–-] )"
# The end of a sentence, or of a title before the site's name.
_END = r"\W*($| [|·–—-] |[|｜])"

# What stands in the place of a part that a script will fill. The words of the second line have other meanings too.
PLACEHOLDER = (
    r"(loading|cargando|carregando|yükleniyor|wird geladen|(正在)?加[载載]中?|読み込み中|(로딩|불러오는) ?중)\W*"
    r"|(laden|chargement|caricamento|ładowanie|загрузка|завантаження)( en cours| in corso)? ?(…|\.\.\.)"
)

ENGLISH = Language(
    bot_check=(
        r"just a moment(\.\.\.|…|$)|attention required|pardon our interruption|access to this page has been denied"
        r"|checking (your browser|if the site connection)|(verify|verifying|confirm|prove)( that)? you('re| are)"
        r" (a human|human|not a (ro)?bot)|^are you a (robot|human)|unusual (traffic|activity) from your"
        r"|(^|please )(complete|solve|enter) the (security check|captcha|challenge|characters)|press (&|and) hold"
        r"|review the security of your connection|performing security verification|you('ve| have) been blocked"
        r"|(make|making) sure you're not a (ro)?bot|^(403 )?(access denied|forbidden)\W*$|request unsuccessful"
        r"|you don't have permission to access|ray id:|^(human|security) (verification|check)\W*$"
        r"|^(429 )?too many requests\W*$"
    ),
    consent=(
        r"before you continue to|we (value|care about) your privacy|(we|this (web)?site) uses? cookies"
        r"|accept (all )?cookies|cookie (consent|preferences|settings)"
    ),
    login=(
        r"(sign|log) ?in (or \w+( \w+){0,2} )?to (continue|view|see|read|access)|please (sign|log) ?in\b"
        r"|you (must|need to) (be (logged|signed) in|(log|sign) ?in)|subscribe to (continue|read|unlock)"
        r"|for (subscribers|members) only|^forgot (your )?(password|email)\?$|^(login|sign.in) required"
    ),
    needs_scripts=(
        r"(please|you need to|you must) (enable|turn on) (javascript|js)\b"
        r"|enable javascript (and cookies )?to (continue|run|use|view)"
        r"|javascript is (disabled|required|not (available|enabled))|(site|page|app|application) requires javascript"
        r"|your browser does(n't| not) support javascript|without javascript enabled"
    ),
    gone=(
        r"^\W*(error )?404( error)?\W*((page |file )?not found\W*)?($| [|·–-] )"
        r"|^(oops\W+)?(page )?not found\W*($| [|·–-] )"
        r"|(the|this|that) (requested )?(page|url|content|article)( you.{0,30})? (could not|couldn't|cannot|can't"
        r"|was not|does not|doesn't|is not|isn't|is no longer|no longer) (be )?(found|exists?|available)"
        r"|(couldn't|can't|could not|cannot) find (the|that|this) page"
    ),
    no_text=(
        r"(disabl|turn(ing)? off|paus|deactivat|whitelist|allowlist)\w*.{0,40}\bad.?block"
        r"|ad.?block\w*( \w+){0,2} detected|blocked by an extension|err_?blocked_?by_?client"
        r"|(you('re| are)( \w+)? using|detected|noticed).{0,30}\bad.?block"
        r"|^\S+ is blocked$|try disabling your extensions"
    ),
    addresses=r"\b(we|our|you|your|please)\b",
    subjects=(
        r"cookie|privacy|consent|personali[sz]|\bads\b|partners|browser|javascript|secur|captcha|robot|\bbots?\b|block"
        r"|network|account|password|terms|try again"
    ),
    reports=r"asks?|asked|asking|tells?|says?|shows?|such as|how to|when|why",
)
CHINESE = Language(
    bot_check=(
        r"^(百度)?(安全|人机|人機)[验驗][证證]\W*$|(请|請).{0,8}(完成|进行|進行|通过|通過|输入|輸入).{0,8}[验驗][证證]"
        r"|完成[验驗][证證][后後]"
        r"|[环環]境[异異]常|([访訪][问問]|[请請]求)([过過][于於]|太)[频頻]繁|[拖滑][动動].{0,4}滑[块塊]"
        r"|([验驗][证證]|[确確][认認])[您你](是否)?(是真人|是人[类類]|不是[机機]器人)|正在[检檢]查[您你]的[浏瀏][览覽]器"
    ),
    consent=r"我[们們]使用\s*cookie|接受(所有|全部)\s*cookie|本[网網]站使用\s*cookie",
    login=r"[请請]先?登[录錄入]|登[录錄入][后後].{0,6}(查看|[继繼][续續]|[阅閱][读讀]|[访訪][问問])",
    needs_scripts=r"([请請]|需要).{0,8}(启用|啟用|开启|開啟).{0,8}javascript",
    gone=(
        r"[页頁]面(不存在|(未|[没沒]有?)找到|找不到|走[丢丟]了|已(被)?[删刪]除)"
        r"|(找不到|未找到).{0,8}([页頁]面|[网網][页頁])|(内容|內容|文章)(不存在|已被.{0,4}[删刪]除)"
    ),
    no_text=r"([关關][闭閉]|停用|禁用|[检檢][测測]到).{0,12}([广廣]告.{0,2}([拦攔]截|屏蔽|封[锁鎖])|ad.?block)",
    addresses=r"[您你请請]|我[们們]",
    subjects=r"[隐隱]私|同意|[浏瀏][览覽]器|[验驗][证證]|[账帳賬][号號户戶]|[网網][络絡站]",
)
GERMAN = Language(
    bot_check=(
        r"(dass|ob) (sie|du) (ein mensch|kein (ro)?bot(er)?) (sind|bist)|^(sind sie|bist du) ein (mensch|roboter)"
        r"|^ich bin kein roboter|^(nur )?einen moment( bitte)?\W*$|^(zugriff verweigert|sicherheits\w*prüfung)\W*$"
        r"|sicherheit ihrer verbindung|ungewöhnliche\w* (datenverkehr|aktivität\w*) (aus|von) ihre"
        r"|ihr browser wird (über|ge)prüft|lösen sie .{0,20}captcha"
    ),
    consent=(
        r"wir (und unsere .{0,20}partner )?(verwenden|nutzen|benutzen|setzen) cookies|cookies akzeptieren\W*$"
        r"|diese (web)?s(e)?ite (verwendet|nutzt|benutzt) cookies|^cookie-einstellungen|^alle akzeptieren"
        r"|^bevor (sie|du) zu \w+ weitergeh"
    ),
    login=(
        r"bitte (melden? (sie sich|dich)( \w+)? an|(loggen sie sich|logge? dich)( \w+)? ein|anmelden|einloggen)"
        r"|(melden sie sich|melde dich|loggen sie sich|logge? dich) (bitte (an|ein)|(\w+ )?(an|ein),? um)"
        r"|(müssen( sie)?|musst( du)?) ((sich|dich)( \w+)? (anmelden|einloggen)|(angemeldet|eingeloggt) sein)"
        r"|^(passwort|kennwort) vergessen\W*$|^anmeldung erforderlich|nur für (abonnenten|angemeldete)"
    ),
    needs_scripts=r"aktivieren? (sie )?(bitte )?javascript|javascript (ist deaktiviert|aktivieren\W*$)",
    gone=(
        rf"^fehler 404{_END}"
        rf"|{_START}(aber )?(die(se)? (\w+ ){{0,3}})?seite(, die .{{0,30}},)? ((wurde|konnte|kann|ist) (\w+ )?)?"
        rf"(nicht (gefunden( werden)?|mehr verfügbar|vorhanden)|(existiert|gibt es) (leider )?nicht( mehr)?){_END}"
        r"|(konnte|wurde|kann) die(se)? (\w+ ){0,3}seite (leider )?nicht gefunden"
    ),
    addresses=r"\b(wir|unser\w*|sie|ihre?\w?|du|deine?\w?|bitte)\b",
    subjects=r"datenschutz|daten|einwillig|zustimm|werbung|sicherheit|netzwerk|konto|passwort|startseite|adresse",
    reports=r"bedeutet|besagt|fragt|fragen|fordert|fordern|verlangt|verlangen|meldung|warum",
)
FRENCH = Language(
    bot_check=(
        r"(que|si) vous (êtes (bien )?(un |un être )?humain|n'êtes pas un (ro)?bot)|^êtes-vous un (robot|humain)"
        r"|^je ne suis pas un robot|^un instant\W*$|^(accès refusé|vérification de sécurité)\W*$"
        r"|sécurité de votre connexion|vérification de votre navigateur|trafic (inhabituel|exceptionnel)"
        r"|(résoudre|compléter|résolvez|complétez) le captcha"
    ),
    consent=(
        r"(nous|nos partenaires) utilisons des cookies|ce site (web )?utilise des cookies|^tout accepter"
        r"|^accepter (tous )?les cookies|^continuer sans accepter|^avant d'accéder à"
    ),
    login=(
        r"(connectez|identifiez|abonnez)-vous (\w+ ){0,4}pour|(veuillez|merci de) vous (connecter|identifier)"
        r"|vous devez (être (connecté|identifié)|vous (connecter|identifier))|^mot de passe (oublié|perdu)\W*$"
        r"|^connexion requise|réservée? aux abonnés"
    ),
    needs_scripts=r"(veuillez activer|devez activer|activez) (le )?javascript|javascript est désactivé",
    gone=(
        rf"^erreur 404{_END}|{_START}(mais )?((la|cette) )?page( demandée| recherchée| que vous .{{0,20}})? "
        rf"((est )?introuvable{_END}|non trouvée{_END}|n'existe (pas|plus)|n'a pas (pu être|été) trouvée)"
    ),
    addresses=r"\b(nous|nos|notre|vous|vos|votre|veuillez)\b",
    subjects=r"confidentialité|données|publicité|partenaires|navigateur|sécuri|réseau|compte|mot de passe|accueil",
    reports=r"signifie|indique|demandent|(?<!votre )(?<!la )demande|affiche|le message|pourquoi",
)
SPANISH = Language(
    bot_check=(
        r"(verifi|confirm|compr[ou]|dem[ou])\w+ (que|si) (usted |tú )?(no )?(es|eres) (un |un ser |una )?"
        r"(humano|persona|(ro)?bot)|^¿(eres|es usted) (un )?(robot|humano)|^no soy un robot|^un momento\W*$"
        r"|^(acceso denegado|(verificación|comprobación) de seguridad)\W*$|seguridad de [st]u conexión"
        r"|(comprobando|verificando) [st]u navegador|detectado (un )?tráfico inusual"
    ),
    consent=(
        r"(usamos|utilizamos) cookies|(este sitio|esta web) (web )?(usa|utiliza) cookies"
        r"|^aceptar (todo|(todas )?(las )?cookies)|^antes de ir a \w+$"
    ),
    login=(
        r"(^|, )(inici[ae] sesión|suscríb[ae][st]e|identifí\w+) (o \w+ )?para|por favor,? inici[ae] sesión"
        r"|(debes?|necesitas?|tienes? que) iniciar sesión|^¿(has? )?olvid\w+ ([st]u|la) contraseña\?$"
        r"|(solo|exclusivo) para suscriptores"
    ),
    needs_scripts=r"(activ[ae]|habilit[ae]|(debes?|necesitas?) (activar|habilitar)) javascript",
    gone=(
        rf"{_START}(pero )?(((la|esta) )?página( solicitada| que .{{0,20}})? (no encontrada{_END}|(ya )?no existe"
        r"|no (se |se ha |ha sido |fue |se pudo |pudo ser )?enc[ou]e?ntr\w+\W*$|(ya )?no está disponible)"
        r"|no (se |hemos |podemos )(\w+ ){0,2}enc[ou]e?ntr\w+ (la|esta) página)"
    ),
    addresses=r"\b(usted|sus?|tus?|nuestr\w+|\w+[aei]mos|favor)\b",
    subjects=r"privacidad|datos|publicidad|anuncios|navegador|segur|\bred\b|cuenta|contraseña|inicio|dirección",
    reports=r"significa|indica|piden?|muestran?|mensaje|por qué",
)
PORTUGUESE = Language(
    bot_check=(
        r"(verifi|confirm|prov)\w+ (que|se) (você )?(não )?é (um |um ser )?(humano|rob[ôo])"
        r"|^você é um robô|^não sou um robô|^um momento\W*$"
        r"|^(acesso negado|verificação de segurança)\W*$|segurança d[ae] sua (conexão|ligação)"
        r"|verificando (o )?seu navegador|tráfego incomum"
    ),
    consent=r"este (web)?site (usa|utiliza) cookies|^aceitar (tudo|todos|(os )?cookies)",
    login=(
        r"(faça (o |seu )?login|inicie (a )?sessão|entre na sua conta|^entre|^assine) (ou \S+ )?para"
        r"|por favor,? (faça (o )?login|inicie sessão)|(precisa|deve|tem de) (estar logado|fazer login|iniciar sessão)"
        r"|^esqueceu(-se)? (d?a )?(sua )?(senha|palavra-passe)\?$|exclusivo para assinantes"
    ),
    needs_scripts=r"(ative|habilite|precisa (ativar|habilitar)) o javascript",
    gone=(
        rf"^erro 404{_END}|({_START}|mas )((a|esta) )?página( \w+[ai]da| que .{{0,25}})? "
        rf"não (((foi|pôde ser|pode ser) )?encontrada{_END}|existe|está (mais )?disponível)"
        r"|não (foi possível|conseguimos) encontrar (a|esta) página"
    ),
    addresses=r"\b(você|seus?|suas?|noss\w+)\b",
    subjects=r"dados|anúncios|\brede\b|\bconta\b|senha|inicial|endereço",
    reports=r"pedem?|mostram?|exibem?|mensagem",
)
ITALIAN = Language(
    bot_check=(
        r"(che|se) (tu )?((sei|sia) (un |un essere )?umano|non (sei|sia) un robot)|^non sono un robot"
        r"|(verifica|conferma|dimostra) di (essere (un essere )?umano|non essere un robot)"
        r"|^(ci siamo quasi|accesso negato)\W*$|sicurezza della (tua )?connessione"
    ),
    consent=r"(utilizziamo|usiamo) (i )?cookie|questo sito (web )?(usa|utilizza) (i )?cookie|^accetta tutt[io]",
    login=(
        r"(accedi|effettua (l'accesso|il login)|abbonati) (o \w+ )?per|devi (accedere|effettuare (l'accesso|il login))"
        r"|^(password dimenticata|hai dimenticato la password)\?$"
    ),
    needs_scripts=r"(abilita|attiva|devi (abilitare|attivare)) javascript",
    gone=(
        rf"^errore 404{_END}|{_START}(ma )?((la|questa) )?pagina( richiesta| che .{{0,20}})? "
        rf"non ((è stata )?trovata{_END}|esiste|è (più )?disponibile)"
    ),
    addresses=r"\b(tu[oa]|tuoi|nostr\w|\w+iamo)\b",
    subjects=r"\bdati\b|pubblicità|sicurezza|\brete\b|indirizzo",
    reports=r"chiede|chiedono|messaggio|perché",
)
DUTCH = Language(
    bot_check=(
        r"(dat|of) (u|je|jij) (een mens|geen robot) bent|^ik ben geen robot|^(even geduld|toegang geweigerd)\W*$"
        r"|(beveiliging|veiligheid) van (uw|je) verbinding"
    ),
    consent=r"(wij?|we) gebruiken cookies|deze (web)?site (gebruikt|maakt gebruik van) cookies|^alles accepteren",
    login=r"(log in|meld (u|je) aan) om|(u|je) moet (ingelogd zijn|inloggen)|^wachtwoord vergeten\W*$",
    needs_scripts=r"schakel javascript in",
    gone=(
        rf"^fout 404{_END}|{_START}(maar )?(de(ze)? (\w+ )?)?pagina( die .{{0,20}})? "
        rf"(((is|kon|kan|werd) )?niet (worden )?gevonden( worden)?{_END}|bestaat (helaas )?niet)"
    ),
    addresses=r"\b(wij|onze|uw?|je|jouw)\b",
    subjects=r"gegevens|advertenties|beveilig|netwerk|wachtwoord",
    reports=r"betekent|vraagt|vragen|melding|waarom",
)
POLISH = Language(
    bot_check=(
        r"(że|czy) (jesteś człowiekiem|nie jesteś (ro)?botem)|^nie jestem robotem|^(cierpliwości|odmowa dostępu)\W*$"
        r"|bezpieczeństwo (twojego )?połączenia"
    ),
    consent=r"(używamy|korzystamy z|ta (strona|witryna) (używa|korzysta z)) (plików )?cookie|^(za)?akceptuj wszystk",
    login=(
        r"zaloguj się,? (aby|żeby|by)|musisz (się zalogować|być zalogowan)"
        r"|^(nie pamiętasz|zapomniałeś) (swojego )?hasła\?$"
    ),
    needs_scripts=r"włącz (obsługę )?javascript",
    gone=(
        rf"^błąd 404{_END}|{_START}(ale )?((\w+ )?strona(, której szukasz,)? nie (istnieje|(została )?(od|z)naleziona)"
        rf"|nie (znaleziono|można (od|z)naleźć) (\w+ )?strony){_END}"
    ),
    addresses=r"\b(tw[oó]\w+|nasz\w*|\w+[aei]my|proszę)\b",
    subjects=r"prywatno|danych|reklam|przeglądar|bezpiecz|\bsieci|\bkont[oa]\b|hasł|główn",
    reports=r"oznacza|prosi|komunikat|dlaczego",
)
TURKISH = Language(
    bot_check=(
        r"(i?nsan|kişi) olduğunuzu? doğrula|robot olmadığınızı (doğrula|kanıtla|onayla)|^ben robot değilim"
        r"|^(bir dakika lütfen|erişim (engellendi|reddedildi))\W*$|bağlantınızın güvenliğini"
    ),
    consent=r"çerez\w* kullan(ıyoruz|ır|maktadır|ılmaktadır|ıyor)\W*$|^tümünü kabul et",
    login=(
        r"(için|lütfen) (\w+ )?(giriş yap|oturum aç)(ın|ınız|malısınız)\b"
        r"|^(şifre|parola)\w+ (m[iı] )?unuttu"
    ),
    needs_scripts=r"javascript'i etkinleştirin",
    gone=rf"(^hata 404|sayfa (bulunamadı|mevcut değil)){_END}",
    addresses=r"lütfen|[ıiuü][nm][ıiuü]z([ıiuü]n?|d[ae]n?)?\b",
    subjects=r"çerez|gizlilik|tarayıcı|güvenli|hesa[pb]|şifre|ana ?sayfa",
)
RUSSIAN_AND_UKRAINIAN = Language(
    bot_check=(
        r"(что|що|чи) в[ыи] (— )?(не робот|не бот|человек|людина)|вы,? а не робот|^(я|вы) не робот\W*$|человек ли вы"
        r"|^(один момент|доступ (запрещ[её]н|ограничен|заборонено)|проверка безопасности)\W*$"
        r"|безопасность (вашего )?(подключения|соединения)|провер(ка|яем) (ваш\w* )?браузер"
        r"|подозрительный трафик|(пройдите|введите) (проверку|капчу|символы с картинки)"
    ),
    consent=(
        r"(мы используем|сайт использует|ми використовуємо|сайт використовує) (файл[ыи] )?(cookie|куки)"
        r"|^(принять|прийняти) вс[еі]\W*$"
    ),
    login=(
        r"(войдите|авторизуйтесь|увійдіть)( [\w ]{0,30})?,? (чтобы|для|щоб)|пожалуйста,? (войдите|авторизуйтесь)"
        r"|(чтобы|для|щоб) .{0,50}(войдите|авторизуйтесь|увійдіть)"
        r"|(необходимо|нужно) (войти в (сист|акк)|авторизоваться)"
        r"|^(забыли|забули) пароль\?$|^требуется (авторизация|вход)|только (для )?подписчик"
    ),
    needs_scripts=r"(включите|увімкніть) (поддержку )?javascript|javascript отключ[её]н",
    gone=(
        rf"^(ошибка|помилка) 404{_END}"
        rf"|{_START}(но )?((\w+[ая] )?(вами )?страница(, которую .{{0,20}},)? не (найдена|существует)"
        rf"|(такой|этой) страницы (нет|не существует)|(\w+ )?сторінк[ау] не (знайден[ао]|існує))({_END}| или)"
    ),
    addresses=r"\b(мы|ми|наш\w*|в[ыи]|ва[мс]|ваш\w*|пожалуйста|\w+[ийь]те)\b",
    subjects=r"конфиденц|данны|реклам|браузер|безопас|\bсет[иь]|робот|запрос|аккаунт|парол|главн|адрес",
    reports=r"означает|значит|прос[ия]т|сообщение|почему",
)
# Japanese and Korean put a reporting verb after what it reports, so their notices must end the sentence.
JAPANESE = Language(
    bot_check=(
        r"(人間である|(ロボット|ボット)では?ない)ことを(確認|証明)(して(ください|います)|します|させてください|中)?\W*$"
        r"|ロボットではありません\W*$|^(しばらくお待ちください|アクセスが(拒否|制限)されました|セキュリティチェック)\W*$"
        r"|接続のセキュリティを確認|ブラウザー?を(確認|チェック)(しています|中)|通常と異なるトラフィックが検出されました"
    ),
    consent=(
        r"(サイト|当社|弊社).{0,50}(cookie|クッキー).{0,8}を[使利]用し(てい|ており)?ます\W*$"
        r"|^すべて(同意|許可|受け入れ)"
    ),
    login=(
        r"(ログイン|サインイン|会員登録)(してください|して下さい|が必要です|する必要があります)\W*$"
        r"|^パスワードを(お忘れ(の方|の場合|ですか)|忘れ(た方|た場合|ましたか))(はこちら)?\W*$|会員限定です"
    ),
    needs_scripts=r"javascript ?(を有効にして(ください|下さい)|が無効(です|になっています))\W*$",
    gone=rf"(^404 ?エラー|ページ[がは].{{0,20}}(見つかり|存在し|見つけることができ)ません(でした)?){_END}",
    addresses=r"ください|下さい|お客様|あなた|当サイト|お探し|可能性があります",
    subjects=r"クッキー|プライバシー|ブラウザ|セキュリティ|アクセス|アカウント|パスワード|トップページ|削除|url",
)
KOREAN = Language(
    bot_check=(
        r"(사람인지|사람임을|인간임을|(로)?봇이 아님을|(로)?봇이 아닌지) (확인|증명|인증)"
        r"(하세요|하십시오|해 ?주세요|해 ?주십시오|하는 중|하고 있|합니다| 중)|^로봇이 아닙니다"
        r"|^(잠시만 기다(리십시오|려 ?주세요)|접근이 (거부|차단)되었습니다|보안 확인)\W*$|연결의 보안을 검토"
        r"|비정상적인 (트래픽|접근)[이을] 감지"
    ),
    consent=r"(사이트|당사|저희).{0,50}쿠키를 사용(합니다|하고 있습니다)\W*$|^모두 (수락|동의|허용)",
    login=(
        r"로그인(이 필요(합니다|한 (서비스|페이지)입니다)|(을 )?(하세요|하십시오|해 ?주세요|해야 합니다)"
        r"| 후 이용.{0,12})\W*$"
        r"|^비밀번호(를 잊\w+나요| 찾기)\W*$"
    ),
    needs_scripts=r"(javascript|자바스크립트)를 (활성화|사용하도록 설정)(하세요|해 ?주세요|해야)",
    gone=(
        r"(^(에러|오류) 404|^404 (에러|오류)|페이지를 찾을 수가? 없(습니다|음)|페이지[가는] 존재하지 않습니다"
        rf"|존재하지 않는 페이지입니다){_END}"
    ),
    addresses=r"세요|십시오|바랍니다|귀하|당사|[하으]신 ",
    subjects=r"쿠키|개인 ?정보|브라우저|보안|네트워크|계정|비밀번호|주소|삭제",
)

LANGUAGES = (
    *(ENGLISH, CHINESE, GERMAN, FRENCH, SPANISH, PORTUGUESE, ITALIAN, DUTCH, POLISH, TURKISH),
    *(RUSSIAN_AND_UKRAINIAN, JAPANESE, KOREAN),
)
