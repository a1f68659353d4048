//! Files that are not UTF-8 are edited as UTF-8, and written back as they were.

use super::decode;
use super::diff;
use super::{BOM, FileLines, shown};
use bstr::ByteSlice;

/// A legacy encoding, such as Shift-JIS or Windows-1252. It is made from its name by `parse`, with the feature `encodings`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(Form);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Utf8,
    Utf16 {
        is_big_endian: bool,
    },
    /// Each byte is the character of its number, up to `last`.
    Bytes {
        name: &'static str,
        last: u8,
    },
    #[cfg(feature = "encodings")]
    Legacy(&'static encoding_rs::Encoding, Option<Subset>),
}

/// The web widens some encodings to what Windows makes of them. New text must keep to the one that was named.
#[cfg(feature = "encodings")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Subset {
    Iso,
    ShiftJis,
    Euc,
}

#[cfg(feature = "encodings")]
impl Subset {
    #[rustfmt::skip]
    const BY_NAME: &[(&str, Subset)] = &[
        ("latin5 l5 iso88599 iso885911 tis620", Subset::Iso), ("shiftjis sjis", Subset::ShiftJis), ("gb2312 euckr", Subset::Euc),
    ];

    fn has(self, code: &[u8]) -> bool {
        match self {
            Subset::Iso => !matches!(code, [0x80..=0x9F]),
            Subset::ShiftJis => !matches!(code, [0x87 | 0xED..=0xFC, _]),
            Subset::Euc => matches!(code, [0..=0x7F] | [0xA1..=0xFE, 0xA1..=0xFE]),
        }
    }
}

/// Names as Python and iconv mean them, without `-` and `_`. On the web, all but the first row mean windows-1252.
#[rustfmt::skip]
const PLAIN: &[(&str, Form)] = &[
    ("utf8 u8 cp65001", Form::Utf8),
    ("ascii usascii 646 ansix3.41968", Form::Bytes { name: "ASCII", last: 127 }),
    ("latin1 latin l1 iso88591 iso885911987 isoir100 cp819 ibm819 csisolatin1 8859", Form::Bytes { name: "Latin-1", last: 255 }),
];

/// Python's names for encodings that the web calls otherwise.
#[cfg(feature = "encodings")]
#[rustfmt::skip]
const ALIASES: &[(&str, &str)] = &[
    ("cp932 mskanji shiftjis", "shift_jis"), ("cp936 ms936", "gbk"), ("cp949 ms949 uhc euckr", "euc-kr"), ("cp950 ms950", "big5"),
    ("cp874", "windows-874"), ("eucjp ujis", "euc-jp"), ("macroman", "macintosh"), ("koi8r", "koi8-r"), ("koi8u", "koi8-u"),
];

impl std::str::FromStr for Encoding {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, &'static str> {
        let bare = name
            .trim()
            .to_ascii_lowercase()
            .replace(['-', '_', ':'], "");
        let is_among = |names: &str| names.split(' ').any(|known| known == bare);
        if let Some(&(_, form)) = PLAIN.iter().find(|(names, _)| is_among(names)) {
            return Ok(Self(form));
        }
        #[cfg(feature = "encodings")]
        let subset = Subset::BY_NAME
            .iter()
            .find(|(names, _)| is_among(names))
            .map(|&(_, subset)| subset);
        #[cfg(feature = "encodings")]
        let name = ALIASES
            .iter()
            .find(|(names, _)| is_among(names))
            .map_or(name, |(_, known)| known);
        #[cfg(feature = "encodings")]
        if let Some(encoding) = [name, &bare]
            .iter()
            .find_map(|name| encoding_rs::Encoding::for_label(name.as_bytes()))
        {
            let why = "lines in this encoding cannot be edited one by one; a UTF-16 file with a BOM needs no flag";
            return encoding
                .is_ascii_compatible()
                .then_some(Self(Form::Legacy(encoding, subset)))
                .ok_or(why);
        }
        Err("not an encoding that this build knows, such as `shift_jis`, `gbk` or `windows-1252`")
    }
}

impl Encoding {
    /// The encoding of a file that must be decoded: that of its BOM, or else the one that the user named.
    pub(crate) fn of(content: &[u8], named: Option<Self>) -> Option<Self> {
        match content {
            [0xFF, 0xFE, ..] => Some(Self(Form::Utf16 {
                is_big_endian: false,
            })),
            [0xFE, 0xFF, ..] | [0, 0, 0xFE, 0xFF, ..] => Some(Self(Form::Utf16 {
                is_big_endian: true,
            })),
            _ => named.filter(|named| named.0 != Form::Utf8 && !content.starts_with(BOM)),
        }
    }

    /// The content as UTF-8, or as it is if it cannot be decoded.
    pub(crate) fn readable(content: &[u8], named: Option<Self>) -> std::borrow::Cow<'_, [u8]> {
        Self::of(content, named)
            .and_then(|encoding| encoding.decode(content).ok())
            .map_or(content.into(), Into::into)
    }

    pub(crate) fn decode(self, content: &[u8]) -> Result<Vec<u8>, String> {
        match self.0 {
            Form::Utf8 => Ok(content.into()),
            Form::Bytes { name, last } if content.iter().any(|&byte| byte > last) => {
                Err(format!("the file is not valid {name}"))
            }
            Form::Bytes { .. } => Ok(content
                .iter()
                .copied()
                .map(char::from)
                .collect::<String>()
                .into()),
            Form::Utf16 { .. } => Ok(decode::from_utf16(content)?.unwrap_or_default()),
            #[cfg(feature = "encodings")]
            Form::Legacy(encoding, _) => {
                let text = encoding.decode_without_bom_handling_and_without_replacement(content);
                text.map(|text| text.into_owned().into())
                    .ok_or_else(|| format!("the file is not valid {}", encoding.name()))
            }
        }
    }

    fn encode_part(self, text: &[u8]) -> Result<Vec<u8>, String> {
        let text = text.to_str().map_err(|_| "the new text is not UTF-8")?;
        Ok(match self.0 {
            Form::Utf8 => text.into(),
            Form::Bytes { name, last } => {
                let lacks =
                    |each: char| format!("{name} has no `{}`", shown(each.to_string().as_bytes()));
                let byte = |each: char| {
                    u8::try_from(each)
                        .ok()
                        .filter(|&byte| byte <= last)
                        .ok_or_else(|| lacks(each))
                };
                text.chars().map(byte).collect::<Result<_, _>>()?
            }
            Form::Utf16 { is_big_endian } => text
                .encode_utf16()
                .flat_map(if is_big_endian {
                    u16::to_be_bytes
                } else {
                    u16::to_le_bytes
                })
                .collect(),
            #[cfg(feature = "encodings")]
            Form::Legacy(encoding, subset) => {
                // An encoder also replaces what it lacks by a look-alike, as Shift-JIS does `¥` by a backslash.
                let survives = |text: &str| {
                    let is_in = |subset: Subset| {
                        text.matches(|each: char| !each.is_ascii())
                            .all(|each| subset.has(&encoding.encode(each).0))
                    };
                    encoding
                        .decode_without_bom_handling(&encoding.encode(text).0)
                        .0
                        == text
                        && subset.is_none_or(is_in)
                };
                if !survives(text) {
                    let lacking = text
                        .chars()
                        .find(|each| !survives(&each.to_string()))
                        .unwrap_or_default();
                    return Err(format!(
                        "{} has no `{}`",
                        encoding.name(),
                        shown(lacking.to_string().as_bytes())
                    ));
                }
                encoding.encode(text).0.into()
            }
        })
    }

    /// `new` as the content of a file that held `raw`. Some characters have two codes, so lines that stay are copied.
    pub(crate) fn encode(self, raw: &[u8], new: &[u8]) -> Result<Vec<u8>, String> {
        if let Form::Utf16 { .. } = self.0 {
            return self.encode_part(&[BOM, super::without_bom(new)].concat());
        }
        let old = self.decode(raw)?;
        let [raw, old, new] = [raw, &old, new].map(FileLines::new);
        let part = |file: &FileLines<'_>, lines: std::ops::Range<usize>| {
            file.bytes()[file.offset(lines.start)..file.offset(lines.end)].to_vec()
        };
        let (mut out, mut copied) = (Vec::new(), 0);
        for edit in diff::of_lines(&old, &new) {
            if !edit.new.is_empty()
                && self.encode_part(&part(&old, edit.old.clone()))
                    != Ok(part(&raw, edit.old.clone()))
            {
                return Err(format!(
                    "`{}` has a character that would be written back with another code",
                    shown(old.text(edit.old.start))
                ));
            }
            out.extend(
                [
                    part(&raw, copied..edit.old.start),
                    self.encode_part(&part(&new, edit.new))?,
                ]
                .concat(),
            );
            copied = edit.old.end;
        }
        out.extend(part(&raw, copied..raw.len()));
        if !raw.bytes().is_ascii() && raw.bytes().is_utf8() && !out.is_utf8() {
            return Err(
                "the file reads as UTF-8, so the edit would leave two encodings in it".into(),
            );
        }
        Ok(out)
    }
}
