//! git's binary data, written without hunkit's own writer. Nothing is compressed, which zlib allows.

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

fn block(kind: &str, data: &[u8]) -> String {
    let (low, high) = data.iter().fold((1, 0), |(low, high), &byte| {
        (
            (low + u32::from(byte)) % 65521,
            (high + low + u32::from(byte)) % 65521,
        )
    });
    let length = data.len() as u16;
    let stream = [
        &[0x78, 1, 1][..],
        &length.to_le_bytes(),
        &(!length).to_le_bytes(),
        data,
        &(high << 16 | low).to_be_bytes(),
    ]
    .concat();
    let mut out = format!("{kind} {}\n", data.len());
    for line in stream.chunks(52) {
        let size = line.len() as u8;
        out.push(char::from(if size <= 26 {
            b'A' + size - 1
        } else {
            b'a' + size - 27
        }));
        for group in line.chunks(4) {
            let number = u32::from_be_bytes(std::array::from_fn(|at| *group.get(at).unwrap_or(&0)));
            out.extend(
                (0..5)
                    .rev()
                    .map(|place| char::from(DIGITS[(number / 85_u32.pow(place) % 85) as usize])),
            );
        }
        out.push('\n');
    }
    out + "\n"
}

/// Both texts are shorter than 128 bytes. A delta copies their first byte, which is the same, and inserts the rest.
pub(super) fn patch(old: &str, new: &str, as_delta: bool) -> String {
    let one_way = |from: &str, to: &str| {
        if !as_delta {
            return block("literal", to.as_bytes());
        }
        block(
            "delta",
            &[
                &[
                    from.len() as u8,
                    to.len() as u8,
                    0x90,
                    1,
                    to.len() as u8 - 1,
                ],
                &to.as_bytes()[1..],
            ]
            .concat(),
        )
    };
    format!(
        "GIT binary patch\n{}{}",
        one_way(old, new),
        one_way(new, old)
    )
}
