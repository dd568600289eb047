"""Words that play the same part in a sentence, so that what is learnt of one holds for the others."""

_CLASSES = {
    "I": "i i'm im i've ive i'd i'll je j'ai ich yo eu io я",
    "WE": "we we're we've we'd we'll nous wir мы",
    "MY": "my our mine mi mon ma mein meine meu minha mio mia мой моя",
    "ME": "me us myself",
    "YOU": "you u your you're yours you'd you'll",
    "THEY": "he she they his her their him them he's she's they're someone somebody",
    "IT": "it it's its that that's there there's",
    "THIS": "this these here here's following below above esto ceci voici isto questo ecco это вот",
    "THE": "the those",
    "A": "a an some",
    "BE": "is are am be",
    "WAS": "was were been got had did",
    "HAVE": "have has",
    "AND": "and but so or also then oh ok okay well btw just",
    "AT": "in on at to for of with from by about into as",
    "MUST": "must should shall ought needs mustn't shouldn't required mandatory essential insists",
    "CAN": "can could would will may might",
    "DONT": "don't dont do'nt",
    "NOT": "not isn't aren't doesn't didn't wasn't haven't hasn't nicht pas não non не",
    "CANT": "can't cant cannot won't wont",
    "NO": "no nothing none nobody without zero kein keine",
    "EVER": """always never ever whenever henceforth siempre nunca toujours jamais désormais immer niemals nie
        sempre mai всегда никогда""",
    "EVERY": "every each all any anything everything whatever everywhere anywhere throughout wherever anyone",
    "ONLY": "only strictly exclusively solely",
    "IF": "if when unless until before after while",
    "LIMIT": """under over below max maximum minimum most least limit cap ceiling exceed within tops budget
        beyond than""",
    "BAN": """avoid skip refrain omit exclude spare forbidden banned prohibited forbids bans limits untouched
        alone frozen unchanged intact allowed permitted acceptable unacceptable policy rule confidential""",
    "KEEP": "keep stick stay stays leave remain remains preserve maintain treat assume follow respect keeps",
    "USE": """use answer reply respond speak talk address mention include cite ask touch edit modify suggest
        recommend share call refer put spell format sign warn confirm""",
    "DO": """write give tell show find make create generate explain describe list draft plan book add fix run
        help compare calculate provide outline design build implement open search check update send""",
    "OUTPUT": """answers replies responses messages emails commits changes suggestions recipes drafts prices
        dates units comments explanations emojis tone""",
    "PLEASE": "please pls plz kindly bitte пожалуйста",
    "WH": "what what's whats how why where who which",
    "WANT": "want need looking trying wondering curious",
    "LIKE": """like love prefer enjoy hate dislike favourite favorite fan adore despise detest loathe
        passionate aversion""",
    "UNDO": """actually instead anymore longer scratch scrap forget disregard ignore nevermind nvm correction
        meant mistake wrong oops misspoke retract withdraw revert undo""",
    "NOW": "now again nowadays since back",
    "CHANGED": """changed switched moved cancelled canceled postponed rescheduled quit stopped dropped sold
        replaced renamed lifted ended scrapped abandoned relocated resigned delayed reversed withdrawn""",
    "SAID": """wrote writes says said sent reads posted texted emailed replied messaged told quote quoting
        pasted pasting paste copied forwarded forwarding received""",
    "REWORD": """translate translation translated proofread rewrite paraphrase summarise summarize polish
        rephrase reword critique traduce traduis übersetze traduza traduci переведи""",
    "IMAGINE": """imagine pretend suppose hypothetical hypothetically fiction fictional imaginary roleplay
        character narrator persona invented fake dummy sample example villain protagonist scenario""",
    "TEXT": """email message letter note text post review paragraph passage excerpt sentence line story novel
        poem transcript article comment dialogue script monologue speech bio essay""",
    "PERSON": """friend colleague coworker boss manager client customer neighbour neighbor landlord tenant
        student patient reader user guest roommate teacher stranger""",
    "KIN": """wife husband partner son daughter kid kids child children mother mum mom father dad sister
        brother aunt uncle cousin niece nephew grandmother grandfather parents girlfriend boyfriend baby""",
    "HEALTH": """allergic allergy allergies intolerant intolerance anaphylaxis anaphylactic epipen diabetic
        diabetes asthma asthmatic epilepsy epileptic coeliac celiac pregnant vegan vegetarian pescatarian
        kosher halal wheelchair insulin medication diagnosed disease disorder syndrome cancer blind deaf
        pacemaker hypertension chronic surgery disabled disability hives""",
    "FOOD": """nut nuts peanut peanuts shellfish gluten dairy lactose egg eggs soy sesame wheat pork meat fish
        alcohol penicillin latex""",
    "NAME": "name name's surname pronouns llamo nombre m'appelle heiße heisse chiamo nome зовут",
    "DECIDED": "decided agreed settled chose chosen picked opted decision concluded approved",
    "FIXED": """fixed solved resolved cured workaround solution cause caused culprit because worked works
        lesson lessons learned learnt takeaway verified""",
    "SET": "set configured raised lowered increased enabled port timeout running runs listens stored",
    "DAY": """today tomorrow tonight yesterday monday tuesday wednesday thursday friday saturday sunday week
        weekend month year january february march april june july august september october
        november december""",
    "DAYS": """mondays tuesdays wednesdays thursdays fridays saturdays sundays weekends weekdays mornings
        evenings nights daily weekly""",
    "NEXT": "next last recently ago lately",
    "NUMBER": "one two three four five six seven eight nine ten twelve twenty thirty fifty hundred thousand",
    "LANGUAGE": """english french german spanish italian portuguese dutch swedish polish russian japanese
        chinese korean hindi arabic turkish greek metric imperial celsius fahrenheit""",
    "CHEER": """wow whoa yay aw haha ugh yeah yep congrats congratulations proud amazing wonderful fantastic
        brilliant incredible lovely exciting excited thrilled grateful inspiring inspiration luck totally""",
    "SPIRIT": """dream dreams hope faith believe believing heart strong positive motivated motivation courage
        journey passion success worry pushing shining smiling kindness encouragement""",
    "THANKS": """thanks thank thx cheers hi hello hey bye goodbye welcome glad great perfect awesome cool nice
        appreciate sure yes""",
}

CLASS_OF = {word: name for name, words in _CLASSES.items() for word in words.split()}

_GRAMMAR = "I WE MY ME YOU THEY IT THIS THE A BE WAS HAVE AND AT MUST CAN DONT NOT CANT NO EVER EVERY IF WH"
FUNCTION_WORDS = frozenset(
    part
    for name in f"{_GRAMMAR} ONLY PLEASE NOW THANKS".split()
    for part in _CLASSES[name].replace("'", " ").split()
) | {"do", "up", "out", "more", "really", "very", "like", "get"}
"""Words that say nothing of a sentence's subject."""
