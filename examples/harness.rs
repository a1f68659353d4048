//! An agent's edit loop with no file system: a refused patch goes back to the model with how to fix it.

use hunkit::{MemoryTree, Options, Refusal};

/// Stands in for a model that misremembers the file, and corrects itself once told.
fn model(feedback: Option<&Refusal>) -> String {
    let temperature = feedback.map_or(200, |_| 180);
    format!(
        "*** Begin Patch\n*** Update File: oven.py\n@@ def grill\n-    return {temperature}\n+    return 240\n*** End Patch\n"
    )
}

fn edit(files: &mut MemoryTree) -> Result<String, Refusal> {
    let mut options = Options::default();
    options.repair = true;
    options.policy.max_lines_changed = Some(30);
    let attempt = |feedback| {
        hunkit::plan(
            &hunkit::parse(model(feedback).as_bytes(), &options),
            files,
            &options,
        )
    };
    let plan = match attempt(None) {
        Ok(plan) => plan,
        Err(refusal) => {
            println!("To the model:\n{refusal}\n");
            attempt(Some(&refusal))?
        }
    };
    files.write(&plan)?;
    Ok(String::from_utf8_lossy(&plan.to_unified(3)).into_owned())
}

fn documents() -> MemoryTree {
    MemoryTree::from_iter([("oven.py", include_str!("oven/oven.py"))])
}

fn main() -> Result<(), Refusal> {
    print!("Applied:\n{}", edit(&mut documents())?);
    Ok(())
}

#[test]
fn the_second_attempt_edits_the_grill_alone() {
    let mut files = documents();
    edit(&mut files).unwrap();
    assert!(
        files
            .get("oven.py")
            .unwrap()
            .ends_with(b"180\n\n\ndef grill() -> int:\n    return 240\n")
    );
}
