const part = (id) => document.getElementById(id);

// Puts a question to showhow. On a fault it shows the cause, and gives nothing.
async function ask(question) {
  const answer = await fetch(location.pathname, { method: "POST", body: JSON.stringify(question) })
    .then((response) => response.json())
    .catch(() => ({ error: "showhow does not answer, so this was not saved. Is it still running?" }));
  part("fault").textContent = answer.error ?? "";
  return answer.error ? undefined : answer;
}

// A blank canvas's pen, in millimetres with y up.
function blank(canvas, side) {
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.setTransform(canvas.width / side, 0, 0, -canvas.height / side, 0, canvas.height);
  pen.lineCap = pen.lineJoin = "round";
  return pen;
}

function line(pen, points, width, colour) {
  pen.beginPath();
  [points[0], ...points].forEach(([x, y], at) => (at ? pen.lineTo(x + 1e-3, y) : pen.moveTo(x, y)));
  Object.assign(pen, { lineWidth: width, strokeStyle: colour }).stroke();
}
