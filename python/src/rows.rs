//! Many replies at once, as `batch` judges them.

use crate::files::{Files, with_tree};
use crate::options::Options;
use crate::text::{Reply, string};
use crate::{Value, interrupts, invalid, report, to_python};
use hunkit::internals::{Emit, Job, Row, Summary, judge_row};
use pyo3::exceptions::{PyException, PyOSError};
use pyo3::prelude::*;
use rayon::prelude::*;

/// A reply, its own files, and its reference patch.
type Given = (Reply, Option<Files>, Option<Reply>);

/// The arguments of `lint_many` that are no options.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Run {
    threads: usize,
    emit: Option<String>,
    wants_page: bool,
}

fn judged(
    (reply, own, reference): &Given,
    shared: Option<&Files>,
    emit: Option<Emit>,
    options: &hunkit::Options,
) -> PyResult<Row> {
    // `format` is what the model was asked for. The reference may be in any.
    let reference = reference.as_ref().map(|reference| {
        let mut any_format = options.clone();
        any_format.format = None;
        reference.parse(&any_format)
    });
    if let Some(problem) = reference
        .iter()
        .flat_map(|reference| reference.diagnostics())
        .find(|problem| problem.is_error())
    {
        return Err(invalid(format!(
            "the reference patch cannot be read: {}",
            problem.message
        )));
    }
    with_tree(own.as_ref().or(shared), |tree| {
        judge_row(
            &reply.parse(options),
            reference.as_ref(),
            tree,
            emit,
            options,
        )
    })
}

fn to_report<'py>(py: Python<'py>, row: &Row) -> PyResult<Value<'py>> {
    let value = report(py, &row.report)?;
    value.set_item(pyo3::intern!(py, "applies"), row.report.applies)?;
    value.set_item(pyo3::intern!(py, "patch_id"), to_python(py, &row.patch_id)?)?;
    if let Some(against) = &row.against {
        value.set_item("against", to_python(py, against)?)?;
    }
    if let Some(emitted) = &row.emitted {
        value.set_item("patch", string(py, emitted)?)?;
    }
    Ok(value)
}

/// Returns a report, or the exception, for each reply; and the page. `shared` serves the replies that `each` has no files for.
#[pyfunction]
pub fn lint_many<'py>(
    py: Python<'py>,
    replies: Vec<Value<'py>>,
    shared: Option<Files>,
    each: Vec<Value<'py>>,
    references: Vec<Value<'py>>,
    run: Run,
    options: Options,
) -> PyResult<(Vec<Value<'py>>, Option<String>)> {
    let emit: Option<Emit> = run
        .emit
        .as_deref()
        .map(str::parse)
        .transpose()
        .map_err(invalid)?;
    let job = emit.map_or(Job::Plan, |emit| {
        if matches!(emit, Emit::Fixed) {
            Job::Fix
        } else {
            Job::Convert
        }
    });
    options.fit(
        job,
        shared.is_some() || !each.is_empty() || replies.is_empty(),
    )?;
    shared.as_ref().map(Files::open).transpose()?;
    let given = |(index, reply): (usize, &Value<'py>)| -> PyResult<Given> {
        Ok((
            reply.extract()?,
            each.get(index).map_or(Ok(None), |files| files.extract())?,
            references
                .get(index)
                .map(|reference| reference.extract())
                .transpose()?,
        ))
    };
    let mut rows = Vec::with_capacity(replies.len());
    for row in replies.iter().enumerate().map(given) {
        py.check_signals()?;
        match row {
            Err(interrupt) if !interrupt.is_instance_of::<PyException>(py) => {
                return Err(interrupt);
            }
            row => rows.push(row),
        }
    }
    let judge = |row: PyResult<Given>| {
        let row = row?;
        Ok((judged(&row, shared.as_ref(), emit, &options.0)?, row.0))
    };
    // A pool of its own, because the threads of a shared one do not survive a fork.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(run.threads)
        .stack_size(hunkit::internals::ROOMY_STACK)
        .build();
    let pool = pool.map_err(|error| PyOSError::new_err(error.to_string()))?;
    let rows: Vec<PyResult<_>> = py.detach(|| {
        interrupts::in_pool(&pool, |gives_up| {
            rows.into_par_iter()
                .filter(|_| !gives_up())
                .map(judge)
                .collect()
        })
    })?;

    let (mut reports, mut summary) = (
        Vec::with_capacity(rows.len()),
        run.wants_page.then(Summary::default),
    );
    for (line, row) in (1..).zip(rows) {
        py.check_signals()?;
        match (&mut summary, &row) {
            (Some(summary), Ok((row, reply))) => {
                summary.add(line, row, true);
                summary.offer_sample(line, "", reply.as_ref(), row);
            }
            (Some(summary), Err(error)) => summary.add_unusable(line, &error.to_string()),
            (None, _) => {}
        }
        reports.push(match row {
            Ok((row, _)) => to_report(py, &row)?,
            Err(error) => error.into_value(py).into_bound(py).into_any(),
        });
    }
    Ok((reports, summary.map(|summary| summary.page())))
}
