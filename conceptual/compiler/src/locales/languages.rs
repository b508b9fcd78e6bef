//! What a catalogue may leave unsaid of its language: its own name, and its plural forms.

use dee_model::locale::fallbacks;

const NAMES: &str = "\
    af=Afrikaans, am=አማርኛ, ar=العربية, az=Azərbaycanca, be=Беларуская, bg=Български, \
    bn=বাংলা, bs=Bosanski, ca=Català, cs=Čeština, cy=Cymraeg, da=Dansk, de=Deutsch, \
    el=Ελληνικά, en=English, eo=Esperanto, es=Español, et=Eesti, eu=Euskara, \
    fa=فارسی, fi=Suomi, fil=Filipino, fr=Français, ga=Gaeilge, gl=Galego, \
    gu=ગુજરાતી, he=עברית, hi=हिन्दी, hr=Hrvatski, hu=Magyar, hy=Հայերեն, \
    id=Bahasa Indonesia, is=Íslenska, it=Italiano, ja=日本語, ka=ქართული, kk=Қазақша, \
    km=ខ្មែរ, kn=ಕನ್ನಡ, ko=한국어, lt=Lietuvių, lv=Latviešu, mk=Македонски, ml=മലയാളം, \
    mn=Монгол, mr=मराठी, ms=Bahasa Melayu, nb=Norsk bokmål, ne=नेपाली, \
    nl=Nederlands, nn=Norsk nynorsk, no=Norsk, pa=ਪੰਜਾਬੀ, pl=Polski, pt=Português, \
    pt-BR=Português (Brasil), pt-PT=Português (Portugal), ro=Română, ru=Русский, \
    sk=Slovenčina, sl=Slovenščina, sq=Shqip, sr=Српски, sr-Latn=Srpski, sv=Svenska, \
    sw=Kiswahili, ta=தமிழ், te=తెలుగు, th=ไทย, tr=Türkçe, uk=Українська, ur=اردو, \
    uz=Oʻzbekcha, vi=Tiếng Việt, zh=中文, zh-CN=简体中文, zh-Hans=简体中文, zh-Hant=繁體中文, \
    zh-TW=繁體中文";

const ENGLISH_FORMS: &str = "nplurals=2; plural=n != 1";
/// The languages whose forms are not those of English, as `msginit` has them.
const PLURAL_FORMS: [(&[&str], &str); 11] = [
    (&["id", "ja", "km", "ko", "ms", "th", "vi", "zh"], "nplurals=1; plural=0"),
    (&["fa", "fil", "fr", "pt-BR"], "nplurals=2; plural=n > 1"),
    (&["cs", "sk"], "nplurals=3; plural=n==1 ? 0 : n>=2 && n<=4 ? 1 : 2"),
    (
        &["be", "bs", "hr", "ru", "sr", "uk"],
        "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2",
    ),
    (&["pl"], "nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2"),
    (&["lt"], "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2"),
    (&["lv"], "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n!=0 ? 1 : 2"),
    (&["ro"], "nplurals=3; plural=n==1 ? 0 : n==0 || n%100>0 && n%100<20 ? 1 : 2"),
    (&["ga"], "nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2"),
    (&["sl"], "nplurals=4; plural=n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3"),
    (
        &["ar"],
        "nplurals=6; plural=n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5",
    ),
];

/// What a language calls itself, such as "Français (CA)". One that is not known goes by its tag.
pub(super) fn name_of(locale: &str) -> String {
    let known = |tag| NAMES.split(", ").filter_map(|it| it.split_once('=')).find(|it| it.0 == tag);
    match fallbacks(locale).into_iter().find_map(known) {
        Some((tag, name)) if tag == locale => name.to_owned(),
        Some((_, name)) => format!("{name} ({})", locale.rsplit('-').next().unwrap_or(locale)),
        None => locale.to_owned(),
    }
}

/// The usual `Plural-Forms` of a language.
pub(super) fn plural_forms_of(locale: &str) -> &'static str {
    let known = |tag| PLURAL_FORMS.iter().find(|(tags, _)| tags.contains(&tag));
    fallbacks(locale).into_iter().find_map(known).map_or(ENGLISH_FORMS, |(_, forms)| *forms)
}
