"""Words too common to be worth matching. They also tell which language a text is in.

These lists are part of the index's format: a change alters which stored messages a query finds.
"""

_LISTS = {
    "english": """a about above after again against all also am an and any anything are as at be because been
        before being below between both but by can cannot could d did do does doing done down during each else
        even ever few for from further get gets getting got had has have having he hello her here hers herself
        hey hi him himself his how i if in into is it its itself just let ll m me might more most much must my
        myself no nor not now of off oh ok okay on once only or other our ours ourselves out over own please
        re really s same shall she should so some something such sure t than thank thanks that the their
        theirs them themselves then there these they this those through to too under until up us ve very was
        we were what when where which while who whom whose why will with would wow yeah yep yes you your yours
        yourself""",
    "german": """aber als am an auch auf aus bei bin bis bist bitte da danke das dass dein deine dem den der
        des dich die dir doch du ein eine einem einen einer er es für hab habe haben hast hat hatte ich ihr im
        in ist ja kann kein keine man mein meine meinem meinen meiner mich mir mit nach nein nicht noch nur
        oder schon sehr sein sich sie sind so über um und uns vom von vor wann war waren warum was welche
        welcher welches wenn wer werden wie wir wird wo zu zum zur""",
    "french": """a à ai as au aux avec avez avons c ce ces cette combien comment d dans de des du elle en es
        est et été étais était il ils j je l la le les leur lui m ma mais me merci mes moi mon n ne non nos
        notre nous on ont ou où oui par pas plus pour pourquoi qu quand que quel quelle quelles quels qui quoi
        s sa se ses son sont suis sur t ta te tes toi ton très tu un une vos votre vous y""",
    "spanish": """a al como cómo con cual cuál cuáles cuando cuándo cuánto de del donde dónde el él ella en
        era es esa ese eso esta está están este esto estoy fue gracias ha han hay he la las le les lo los más
        me mi mí mis muy no nos o para pero por porque que qué quien quién se si sí sin sobre son soy su sus
        también te tengo tiene tu tú tus un una unos y ya yo""",
    "italian": """a ai al alla anche che chi ci come con cosa da dal dei del della delle di dove e è era gli
        grazie ha hai hanno ho i il in io l la le lo ma mi mia mie miei mio molto nel nella non o per perché
        più qual quale quando quanto questa questo se sei si sì sono su sua suo ti tu tua tuo un una uno""",
    "portuguese": """a à ao aos as com como da das de do dos e é ela ele em era essa esse esta está este estou
        eu foi isso já mais mas me meu meus minha minhas muito na não nas no nos o obrigada obrigado onde os
        ou para por porque qual quando quanto que quem são se sem seu sim sou sua tem tenho um uma você""",
    "dutch": """aan al als ben bij dan dat de deze die dit een en er had heb hebben heeft het hij hoe ik in is
        ja je jij kan maar me met mij mijn naar nee niet nog of om ook op te uit van voor waar waarom wanneer
        was wat we wel welke wie wij ze zijn zo""",
    "swedish": """är att av de dem den det din du där efter en ett från för han har hon hur här i inte jag kan
        med men mig min mina mitt när och om på sig ska som så tack till vad var varför vem vi vilken""",
    "danish": """af at de den der det dig din du en er et for fra han har hun hvad hvem hvilken hvor hvordan
        hvorfor hvornår i ikke jeg kan med men mig min mine mit og om på sig skal som så tak til var vi""",
    "norwegian": """at av de deg den der det din du en er et for fra han har hun hva hvem hvilken hvor hvordan
        hvorfor i ikke jeg kan med meg men min mine mitt når og om på seg skal som så takk til var vi å""",
    "finnish": """ei että hän ja jos kanssa kiitos kuin kuka kun me miksi mikä milloin minulla minun minä
        missä miten mitä mutta myös ne niin olen olet oli on ovat se sinun sinä tai tämä""",
    "polish": """a ale co czy dla dlaczego do gdzie i ja jak jaka jaki jakie jest jestem już kiedy kto ma mam
        mi mnie moja moje mój na nie o od po się są tak ten to ty w z za że""",
    "russian": """а без бы был была были было в вам вас во вот все вы где да для до его ее её если есть еще
        ещё же за зачем и из или к как какая какие какой когда кто ли меня мне мое моё моей мои мой моя мы на
        не нет но ну о об он она они от очень по почему с со спасибо так там тебе тебя то ты у уже
        что это я""",
    "greek": """από αυτό για δεν είμαι είναι ένα η θα και με μια μου να ο οι ποιο ποιος πότε που πού πώς σε
        σου στη στην στο τα τη την της τι το τον του των""",
    "turkish": """acaba ama bana ben beni benim bir biz bizim bu bunu çok da daha de değil diye evet gibi
        hangi hangisi hayır için icin ile kaç kadar ki kim lütfen mi mı mu mü mıydı miydi nasıl nasil ne neden
        nedir nerede nerde nereden nereye neredeydi neydi niye o onu onun sen senin siz şey şu tamam
        teşekkürler ve veya ya""",
    "hebrew": """אבל או אז איזה איזו איך איפה אין אל אם אנחנו אני את אתה בבקשה גם האם הוא היא היה היכן הייתה
        הם הן ואני ומה זאת זה זו יש כי כל כמה כן לא לו לי לך למה לנו מאוד מדוע מה מהו מהי מי מתי עוד על עם רק
        של שלה שלו שלי שלך שלנו תודה""",
    "arabic": """أن أنا أنت أو أي أين إلى التي الذي ذلك شكرا على عن عند عندي في قد كان كانت كل كم كيف لا لقد
        لك لم لماذا لي ما ماذا متى مع من نحن نعم هذا هذه هل هم هو هي و وما وين يا""",
}

STOP_WORDS = {language: frozenset(words.casefold().split()) for language, words in _LISTS.items()}

STOP_CHARACTERS = frozenset("的了是我你您他她它们在有和就不也都这那个么什吗呢吧啊一很要会到说请私何")
"""Han characters that mean little alone. They still count in pairs."""

STOP_PAIRS = frozenset(
    """什么 什麼 怎么 是什 为什 谢谢 好的 请问 です ます すか した まし でし ませ せん ださ くだ さい
    니다 습니 입니 니까 세요 어요 에요 예요 나요""".split()  # noqa: SIM905
)

_IRREGULAR = """become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank, drive drove
    driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
    foot feet, forget forgot forgotten, give gave given, go went gone goes, grow grew grown, hear heard,
    hold held, keep kept, know knew known, lead led, leave left, lose lost, make made, man men, mean meant,
    meet met, mouse mice, pay paid, ride rode ridden, run ran, say said, see saw seen, sell sold, send sent,
    shoot shot, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal
    stole stolen, swim swam, take took taken, teach taught, tell told, think thought, throw threw thrown,
    tooth teeth, understand understood, wake woke, wear wore worn, win won, woman women, write wrote written,
    favorite favourite fave fav favorites favourites faves, color colour colours, allergy allergic"""

BASE_FORMS = {form: group.split()[0] for group in _IRREGULAR.split(",") for form in group.split()[1:]}
"""English forms that a stemmer cannot bring together."""
