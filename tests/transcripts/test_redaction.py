"""Secrets are built at run time, so that no scanner takes this file for a leak."""

import base64
import random
import string

import pytest

from sidecar.text.secrets import find_secrets, redact


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length - 1)) + "7"


def pem(edge):
    return f"-----{edge} RSA PRIVATE" + " KEY-----"


JWT = ".".join([base64.urlsafe_b64encode(b'{"alg":"HS256"}').decode(), noise(30), noise(43)])
SHAPED = [
    "ghp" + "_" + noise(36),
    "github_pat" + "_" + noise(60),
    "glpat" + "-" + noise(20),
    "sk-ant" + "-api03-" + noise(80),
    "sk" + "-" + noise(48),
    "sk_live" + "_" + noise(24),
    "xoxb" + "-1234-" + noise(24),
    "AKIA" + noise(16, string.ascii_uppercase),
    "AIza" + noise(35),
    "hf" + "_" + noise(34),
    JWT,
    f"{pem('BEGIN')}\n{noise(64)}\n{noise(12)}==\n{pem('END')}",
    f"{pem('BEGIN')}\\n{noise(64)}\\n{pem('END')}",
    f"{pem('BEGIN')}\r\n{noise(64)}\r\n{noise(63)}",
]
FORMS = [
    "export DB_PASSWORD=@@",
    "PGPASSWORD=@@ psql -h db",
    "API_KEY='@@'",
    'AWS_SECRET_ACCESS_KEY="@@"\r\nREGION=eu',
    '{"client_secret": "@@", "user": "ann"}',
    '{"accessToken":"@@"}',
    '"{\\"password\\": \\"@@\\"}"',
    "db:\n  password: @@\n  host: db",
    "db:\r\n  password: @@ # rotate\r\n",
    "token: |\n  @@\nnext: 1",
    '[db]\npassword = "@@"',
    "secret = '''@@'''",
    "password=@@",
    'app.config["SECRET_KEY"] = "@@"',
    'api_key: str = "@@"',
    'connect(user="a", auth=Login(password="@@"))',
    "login --password=@@ --verbose",
    "GET /a?access_token=@@&page=2",
    "postgres://ann:@@@db.example.com:5432/app",
    "redis://:@@@cache/0",
    "curl -s -u ann:@@ example.com",
    "mysql -u root -p@@ app",
    "<password>@@</password>",
    "Server=db;Database=app;Uid=sa;Pwd=@@;Encrypt=yes",
    '"Driver={ODBC Driver 18};Server=db;UID=sa;PWD=@@"',
    "pwd=@@;uid=sa",
    "Data Source=db; User ID=sa; Password=@@; Pooling=true",
    "jdbc:sqlserver://db:1433;user=sa;password=@@;encrypt=true",
    "host=db user=ann password=@@ dbname=app",
    'sql.Open("mysql", "ann:@@@tcp(db:3306)/app?parseTime=true")',
    "DSN=ann:@@@unix(/run/mysqld.sock)/app",
    "ann:@@@/app",
    "jdbc:oracle:thin:scott/@@@//db:1521/orcl",
    "jdbc:oracle:oci:scott/@@@db:1521:orcl",
    "sqlplus -s scott/@@@orcl",
    "env:\n  - name: DB_PASSWORD\n    value: @@\n  - name: PORT\n    value: '5432'",
    '- name: "API_TOKEN" # rotate\r\n  value: "@@"\r\n',
    "- value: @@\n  name: DB_PASSWORD",
    "env: [{name: DB_PASSWORD, value: @@}]",
    '{"name": "DB_PASSWORD",\n "value": "@@"}',
    '"{\\"name\\":\\"DB_PASSWORD\\",\\"value\\":\\"@@\\"}"',
    'env {\n  name  = "DB_PASSWORD"\n  value = "@@"\n}',
    '<add key="Smtp:Password" value="@@" />',
    "<add value='@@' key='ApiKey'/>",
    '<property name="hibernate.connection.password"\n    value="@@"/>',
    '<entry key="db.password">@@</entry>',
    "<name>fs.s3a.secret.key</name>\n<value>@@</value>",
    "FROM debian\nENV DB_PASSWORD @@\nUSER app",
    'ENV API_KEY "@@"\r\n',
    "ARG db_password=@@",
    "CREATE ROLE ann WITH LOGIN PASSWORD '@@';",
    "alter user ann\n  with encrypted password '@@';",
    "CREATE USER 'ann'@'%' IDENTIFIED WITH mysql_native_password BY '@@';",
    "GRANT ALL ON app.* TO ann identified by '@@'",
    "CREATE LOGIN ann WITH PASSWORD = N'@@'",
    "CREATE USER scott IDENTIFIED BY @@;",
    "define( 'DB_PASSWORD', '@@' );",
    '#define WIFI_PASSWORD "@@"',
    'SECRET_KEY = os.environ.get("SECRET_KEY", "@@")',
    "os.getenv(\n    'DB_PASSWORD',\n    default='@@',\n)",
    "os.environ.get('API_TOKEN') or '@@'",
    "'password' => env('DB_PASSWORD', '@@'),",
    'ENV.fetch("DB_PASSWORD") { "@@" }',
    'const key = process.env.JWT_SECRET ?? "@@";',
    'env::var("API_KEY").unwrap_or("@@".into())',
    "POSTGRES_PASSWORD: ${DB_PASSWORD:-@@}",
    ': ${DB_PASSWORD:="@@"}',
    ": ${password=@@}",
    'settings = "Integrated Security=no;Pwd=@@;"',
    "Server = db; Uid = sa; Pwd = @@;",
    "Server=db;PWD='@@';",
    '"Server=db;Pwd=\\"@@\\";"',
    "+  - name: DB_PASSWORD\n+    value: @@",
    "-  - name: DB_PASSWORD\n-    value: @@",
    "  12\t- name: DB_PASSWORD\n  13\t  value: @@",
    "# - name: DB_PASSWORD\n#   value: @@\n",
    "- name: DB_PASSWORD\n\n  # rotate\n  value: @@",
    '"- name: DB_PASSWORD\\n  value: @@\\n- name: PORT"',
    "+ENV DB_PASSWORD @@",
    "Step 3/9 : ENV DB_PASSWORD @@",
    "I put `ENV DB_PASSWORD @@` there.",
    "create user mapping for ann server db options (user 'ann', password '@@')",
    "define ('DB_PASSWORD', '@@');",
    "os.environ.get('DB_PASSWORD', u'@@')",
]
ORDINARY = [
    '<add key="Password" value="%DB_PASSWORD%"/> <add key="Token" value="@api.token@"/>',
    """run("Server=db;Pwd='" + pwd + "';Uid=sa"); run("Server=db;Pwd="+pwd+";"); set `Pwd=` last""",
    "cd src; pwd=$(pwd); PWD=/home/ann; user=ann; OLDPWD=/tmp",
    'f"Server={host};Uid={user};Pwd={password};" + "Server=db;Pwd=" + pwd + ";Uid=%s;Pwd=%s"',
    "this.user=user; this.password=password; host=h; password=read();",
    'fmt.Sprintf("%s:%s@tcp(%s)/app", user, pass, host); user:password@tcp(host); alias:x@/lib/util',
    "jdbc:oracle:thin:@//db:1521/orcl, sqlplus / as sysdba, ?sig=short&signature={signature}",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}",
    "- name: DB_PASSWORD\n  value: {{ .Values.password }}\n- name: TOKEN_TTL\n  value: '3600'",
    "- name: DB_PASSWORD\n- value: other\n  name: HOST\n- name: API_TOKEN\n  value: $(TOKEN)",
    '{ name: "password", value: typed }, <input name="password" value={typed} />',
    '<string name="password">Passwort</string> <add key="PasswordLength" value="twelve"/>',
    '<add key="login.password" value="Enter your password"/> <input name="csrf_token" value="{{ token }}">',
    "ENV TOKEN_FILE /run/token\nENV API_KEY $API_KEY\nARG NPM_TOKEN\nRUN make\nThe ENV API_KEY is read once.",
    "SELECT password FROM users WHERE name = 'annabel'; CREATE ROLE ann PASSWORD '${PASSWORD}'",
    "ALTER USER ann PASSWORD NULL; a row is identified by its key, or identified as 'primary'",
    "define('DB_PASSWORD', getenv('DB_PASSWORD')); define('DB_HOST', 'localhost');",
    'os.environ.get("API_KEY", ""), os.getenv("TOKEN_URL", "https://a.example"), labels.get("token", "word")',
    '${DB_PASSWORD:?is required} ${TOKEN:-} ${TOKEN:0:4} ${SECRET:-$OTHER} env("PWD", "/home")',
    "the token is base64-encoded, the secret is sha256_digest(key), and the password is required",
    "mysql -u root -p app --port 3306; Cookie: lang=en",
    "fixed in 3f786850e387550fdab836ed7e6dc881de23001b, see 550e8400-e29b-41d4-a716-446655440000",
    'token = get_token(request)\npassword = request.form["password"]\nsecret = self.secret_key',
    "def login(user: str, password: str, token: Token | None = None, max_tokens=4096) -> Token:",
    "connect(password=password, token=args.token, api_key=key, secret=value)",
    "    password: str\n    token: Optional[str]\n    api_key: SecretStr\n    secret: string;",
    'API_KEY = os.environ["API_KEY"]\nSECRET_KEY=os.getenv("SECRET_KEY")\nTOKEN = DEFAULT_TOKEN',
    'export TOKEN=$GITHUB_TOKEN PASSWORD="${PASSWORD}" SECRET=$(cat file) API_KEY=<your key>',
    "token: ${{ secrets.GITHUB_TOKEN }}\nid-token: write",
    'if token == "identifier" or password != other: pass',
    'input("Password: ") + input("again")',
    'token_type = "refresh"; password_file = "/run/secrets/db"; cache_key = "users"',
    "The token: it expires hourly. Send an Authorization: Bearer header, as bearer authentication asks.",
    'headers = {"Authorization": f"Bearer {token}"}',
    "https://example.com:8080/a@b, git@example.com:a/b.git and postgres://user:${PASS}@db",
    "use task-scheduler-with-a-long-name and sk-learn-compatible-estimators",
    f"a key starts with {pem('BEGIN')} and ends with {pem('END')}",
    "pass --token to the command, or --password instead",
    'def keep(self, token: OAuthToken, refresh_token: RefreshTokenT): return whoami(token=token)["name"]',
    'EXPIRED_TOKEN = "expired_token"; api_key = "hf_..."',
    "const token = await fetchToken(); let secret = nextValue;",
    f'PUBLIC_KEY={noise(40)} cache_key = "{noise(24)}" key={noise(24)} monkey: {noise(24)}',
    "token_class = Sha256Base64EncodedTokenV2; (RSAPrivateKey, MLDSA44Ed25519PrivateKey)",
    "TOKEN_FIX=3f786850e387550fdab836ed7e6dc881de23001b ORDER_KEY=550e8400-e29b-41d4-a716-446655440000",
    "the token 3f786850e387550fdab836ed7e6dc881 and object_key = 2026/A1/b2/C3/d4/E5/f6.png",
]


@pytest.mark.parametrize("secret", SHAPED, ids=range(len(SHAPED)))
def test_a_secret_is_known_by_its_shape(secret):
    assert redact(f"Use {secret} for it.") == "Use [REDACTED] for it."
    assert len(find_secrets(f"Use {secret} for it.")) == 1


@pytest.mark.parametrize("value", [noise(24), "hunter2", "correcthorse", "p4$s!w0rd+/x"])
@pytest.mark.parametrize("form", FORMS)
def test_a_secret_is_known_by_its_place(form, value):
    redacted = redact(form.replace("@@", value, 1))
    assert redacted == form.replace("@@", "[REDACTED]", 1)
    assert find_secrets(redacted) == []


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ('curl -H "Authorization: Bearer @@" x', noise(20)),
        ('{"Authorization": "Basic @@"}', noise(18) + "=="),
        ("send bearer @@.", noise(32)),
        ("mysql://root:@@@db/app", "p@ss@w0rd"),
        ('password = "@@"', 'two \\" words'),
        ("password: @@\nuser: ann", "correct horse battery"),
        ("my password: @@, thanks", noise(12)),
        ("The password is @@.", noise(12)),
        ('curl -H "Cookie: @@" x', f"lang=en; session={noise(32)}"),
        ("deploy --token @@ now", noise(12)),
        ("https://a.example/b?sv=2024-05-04&sig=@@&sp=r", noise(40) + "%3D"),
        ("https://a.example/b?X-Amz-Date=1&amp;X-Amz-Signature=@@", noise(64, "0123456789abcdef")),
        ("SharedAccessSignature sig=@@&se=1", noise(40) + "%3D"),
        ("define('DB_PASSWORD', '@@');", "#" + noise(12)),
        ("Server=db;Pwd=@@;", "MySecretPassword"),
        ("Server=db;Pwd=@@;", "p4ss(w0rd"),
        ("Server=db;Pwd={@@};Uid=sa", "a;b=c1"),
        ("Server=db;Password=@@;Uid=sa", "two words"),
        ("ann:@@@tcp(db)/app", "p@ss:w0rd"),
        ("ALTER ROLE ann PASSWORD '@@'", "it''s mine"),
        ("define('NONCE_SALT', '@@');", noise(30) + "|+ ;<[~`" + noise(26)),
        ("MAILER_KEY=@@", noise(32, "0123456789abcdef")),
        ("API_KEY=@@", "550e8400-e29b-41d4-a716-446655440000"),
    ],
)
def test_awkward_values(form, value):
    assert redact(form.replace("@@", value, 1)) == form.replace("@@", "[REDACTED]", 1)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "piece",
    [
        "a",
        "eyJ",
        "eyJa-",
        "token=",
        "token=a(",
        'token="',
        "token='''",
        "://a:",
        " ",
        "--",
        "bearer ",
        "mysql ",
        "cookie: ",
        "token is 1",
        "a:",
        "a:@",
        "host=a;pwd=b;",
        "host=a pwd=b ",
        "name: token ",
        "name: token\n#\n",
        'value="a" ',
        "ENV a ",
        "create user a ",
        "env('a',",
        "A_KEY aB3dE5gH7jK9mN1pQ3sT ",
        pem("BEGIN"),
    ],
)
def test_repetitive_text_ends(piece):
    """A pattern that is quadratic would take hours over these, and meet the suite's time limit."""
    assert redact(piece * (300_000 // len(piece)) + "\n\nend").endswith("end")


@pytest.mark.parametrize(
    "form",
    [
        "export OPENAI_KEY=@@",
        "API_KEY_OPENAI=@@",
        "JWT_KEY: @@",
        '{"dbPasswordAdmin": "@@"}',
        "**Password:** @@",
        "password: `@@`",
        "`API_KEY` = `@@`",
        "ENV API_TOKEN @@",
        "- name: DB_PASSWORD\n  value: @@",
        'api_keys = ["@@"]',
        "password:\r\n  @@",
        'os.getenv("API_KEY", "@@")',
        "Server=db;Pwd=@@;",
    ],
)
def test_a_random_value_needs_only_a_hint_from_its_name(form):
    for value in (noise(24), noise(43) + "="):
        assert redact(form.replace("@@", value)) == form.replace("@@", "[REDACTED]")
