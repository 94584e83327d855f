import pytest

from searchweave.pages.walls import detect_wall

PROSE = (
    "Heights are given above chart datum, and times are local to the harbour that the table is for. "
    "Spring tides come two days after the new and the full moon, and neap tides fall halfway between them. "
)
AD_BLOCK = "It looks like you are using an ad blocker. Please disable your ad blocker to support us.\n\n"
EXTENSION = (
    "ads.example is blocked\n\nThis page has been blocked by an extension\n\nERR_BLOCKED_BY_CLIENT\n\nReload\n\n"
)


@pytest.mark.parametrize(
    ("content", "title"),
    [
        ("Tide tables", "Tide tables"),
        ("# Tide tables\n", "Tide tables | Harbour"),
        ("Title: Tide tables\n\nTide Tables\n===========", "Tide tables"),
        ("# 潮汐表", "潮汐表｜港务局"),
        ("...", ""),
    ],
)
def test_a_title_alone_is_no_text(content, title):
    assert detect_wall(content, title) == "no_text"


@pytest.mark.parametrize("times", [1, 3, 80])
@pytest.mark.parametrize("notice", [AD_BLOCK, EXTENSION, "检测到广告拦截插件，请关闭后刷新。\n"])
def test_an_ad_block_notice_is_no_text_however_often_it_comes(notice, times):
    assert detect_wall(notice * times, "Tide tables") == "no_text"


@pytest.mark.parametrize(
    "content",
    [
        "# Tide tables\n\nHigh water is at noon.",
        "Tide",
        "[]",
        "[Tide tables](https://harbour.example/tides.pdf)",
        AD_BLOCK * 40
        + PROSE * 2
        + "The office prints a new table each January, and sells it at the gate for the price of the paper."
        " Skippers who moor for the season get theirs by post, with the year's notices to mariners.",
        'Some sites say "please disable your ad blocker" before they show a table.',
    ],
)
def test_a_short_real_page_passes(content):
    assert detect_wall(content, "Tide tables") is None


@pytest.mark.parametrize(
    ("content", "obstacle"),
    [
        ("Verify you are human.", "bot_check"),
        ("Please sign in.", "login"),
        ("We use cookies. Accept all cookies", "consent"),
        ("You need to enable JavaScript to run this app.", "needs_scripts"),
        ("Page not found", "gone"),
        ("%PDF-1.4 stream", "garbled"),
        (" \n", "no_text"),
    ],
)
@pytest.mark.parametrize("is_also_the_title", [False, True])
def test_each_wall_is_named(content, obstacle, is_also_the_title):
    assert detect_wall(content, content if is_also_the_title else "") == obstacle


@pytest.mark.parametrize("placeholder", ["Loading...", "Wird geladen …", "Загрузка…", "読み込み中", "加载中..."])
def test_a_placeholder_is_a_shell_only_on_a_page_with_little_else(placeholder):
    shell = f"# Harbour forum\n\n[Home](/) | [Help](/help)\n\n{placeholder}\n\n"
    threads = "".join(f"[Mooring {n}](/threads/{n})\n\nReplies\n\n{n}\n\nViews\n\n{n}K\n\n" for n in range(20))
    assert detect_wall(shell) == "needs_scripts"
    assert detect_wall(shell + threads) is None


FOREIGN_WALLS = {
    "bot_check": [
        "Bestätigen Sie, dass Sie ein Mensch sind, indem Sie die Aufgabe unten lösen. hafen.example muss die Sicherheit"
        " Ihrer Verbindung überprüfen, bevor Sie fortfahren können.",
        "Bestätigen Sie, dass Sie ein Mensch sind…",
        "Veuillez confirmer que vous n’êtes pas un robot. Cela peut prendre quelques secondes.",
        "Verifica que eres un ser humano para continuar.",
        "Confirme que você é humano realizando a ação abaixo.",
        "Verifica di essere umano completando l'azione seguente.",
        "Bevestig dat u een mens bent.",
        "Potwierdź, że jesteś człowiekiem.",
        "İnsan olduğunuzu doğrulayın.",
        "Подтвердите, что запросы отправляли вы, а не робот. Нам очень жаль, но запросы с вашего устройства похожи на"
        " автоматические. Проверка займёт несколько секунд, после чего откроется нужная страница.",
        "以下のアクションを完了して、あなたが人間であることを確認してください。",
        "아래 작업을 완료하여 사람인지 확인하십시오.",
    ],
    "login": [
        "# Anmelden\n\nE-Mail\n\nPasswort\n\nPasswort vergessen?",
        "Melden Sie sich an, um weiterzulesen.",
        "Connectez-vous pour accéder à ce contenu.\n\nMot de passe oublié\xa0?",
        "Inicia sesión para continuar.",
        "Faça login para continuar.",
        "Чтобы продолжить, войдите в свой аккаунт.",
        "このページを表示するにはログインが必要です。",
        "로그인이 필요한 서비스입니다.",
    ],
    "consent": [
        "Wir verwenden Cookies, um Inhalte zu personalisieren. Ihre Einwilligung können Sie jederzeit widerrufen.",
        "Nous utilisons des cookies pour mesurer l'audience.\n\nTout accepter",
        "Utilizamos cookies propias y de terceros.\n\nAceptar todo",
        "Мы используем файлы cookie.\n\nПринять все",
        "当サイトでは、利便性向上のためにCookieを使用しています。",
        "이 웹사이트는 쿠키를 사용합니다.",
    ],
    "gone": [
        "# Seite nicht gefunden\n\nDie von Ihnen gesuchte Seite existiert leider nicht.",
        "Désolé, la page que vous cherchez n'existe pas.",
        "Lo sentimos, no hemos podido encontrar la página.",
        "Erro 404: página não encontrada",
        "К сожалению, запрашиваемая страница не найдена.",
        "お探しのページは見つかりませんでした。移動または削除された可能性があります。",
        "頁面沒有找到",
        "未找到页面",
        "요청하신 페이지를 찾을 수 없습니다.",
    ],
    "needs_scripts": ["Bitte aktivieren Sie JavaScript.", "JavaScriptを有効にしてください。"],
}


@pytest.mark.parametrize(
    ("content", "obstacle"), [(content, obstacle) for obstacle, walls in FOREIGN_WALLS.items() for content in walls]
)
def test_a_wall_is_named_in_other_languages(content, obstacle):
    assert detect_wall(content) == obstacle


@pytest.mark.parametrize(
    "content",
    [
        "Die Schleuse bleibt bis Mai geschlossen.",
        "# Laden\n\nGeöffnet von 9 bis 18 Uhr.",
        "Bitte melden Sie Schäden an den Hafenmeister.",
        "Der Fehler 404 bedeutet, dass die Seite nicht gefunden wurde.",
        "Ein Captcha mit dem Text „Bestätigen Sie, dass Sie ein Mensch sind“ hält Bots fern.",
        "Un captcha demande de prouver que vous n'êtes pas un robot.",
        "L'erreur « page introuvable » vient souvent d'un lien cassé.",
        "El error 404 indica que la página no existe.",
        "Dicen que es una persona muy amable.",
        "Um captcha pede para confirmar que você é humano.",
        "Ошибка 404 означает, что страница не найдена.",
        "Капча просит подтвердить, что вы не робот.",
        "404エラーは、ページが見つかりませんという意味です。",
        "CAPTCHAは、利用者が人間であることを確認する仕組みです。",
        "캡차는 사용자가 사람인지 확인하는 기술입니다.",
        "Die Fähre fährt ab Montag vom Nordpier.\n\nDiese Website verwendet Cookies.",
    ],
)
def test_a_short_page_in_another_language_passes_even_if_it_is_about_walls(content):
    assert detect_wall(content) is None
