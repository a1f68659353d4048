//! The generator's cases, against its own answers.

use super::planning::assert_rewrites;
use super::reading::streamed;
use super::{FORMATS, applied, assert_gives, options, trees};
use hunkit::Format;
use hunkit::generate::Case;

/// A generated case gives the files that its generator expects, and a diff its counts.
pub fn generated(case: &Case) {
    let [before, after] = trees(case);
    let (reply, plain) = (case.patch.as_bytes(), options(|_| {}));
    if case.format == Format::Unified && case.mistake.is_none() {
        let ours = hunkit::stat(&hunkit::parse(reply, &plain), None, &plain)
            .files
            .into_iter()
            .map(|file| (file.path, file.added.zip(file.removed)));
        let wanted = case.counts.iter().map(|count| {
            (
                count.path.clone(),
                (!count.is_binary).then_some((count.added, count.removed)),
            )
        });
        assert_eq!(
            Vec::from_iter(ours),
            Vec::from_iter(wanted),
            "{}",
            case.patch
        );
    }
    if !case.can_apply {
        return;
    }
    if case.must_refuse {
        if let Ok(repaired) = applied(reply, &before, &options(|options| options.repair = true)) {
            assert!(repaired == after, "{}", case.patch);
        }
        return assert!(applied(reply, &before, &plain).is_err(), "{}", case.patch);
    }
    assert_gives(reply, &before, &after, &plain);
    assert_rewrites(reply, &before, &after, &plain);
    let counted = hunkit::stat(&hunkit::parse(reply, &plain), None, &plain).files;
    if case.format != Format::Edits {
        assert_eq!(streamed(reply, 7).files(), counted, "{}", case.patch);
    }
    // Each conversion is in turn converted to every format.
    for format in FORMATS {
        if let Ok(converted) =
            hunkit::convert(&hunkit::parse(reply, &plain), Some(&before), format, &plain)
            && !converted.text.is_empty()
        {
            assert_rewrites(&converted.text, &before, &after, &plain);
        }
    }
    if case.format == Format::Unified && case.mistake.is_none() {
        assert_gives(
            reply,
            &after,
            &before,
            &options(|options| options.reverse = true),
        );
    }
}
