// Five nested loops over an address and a position: `Walk` in runtime/array/instructions.py.
// Loop 0 is the outermost. `walk` must be held from `start` to the last step.
module wf_array_walk #(
    parameter int BITS = 12
) (
    input  logic               clk,
    input  logic               rst_n,
    input  logic [17*BITS-1:0] walk,
    input  logic               start,
    input  logic               step,
    output logic               active,
    output logic [        4:0] ends,           // this step is the last of loop i and all inside it
    output logic [   BITS-1:0] address,
    output logic [   BITS-1:0] x,
    output logic [   BITS-1:0] width,
    output logic               row_inside,
    output logic [   BITS-1:0] outer_columns
);
  logic [BITS-1:0] first_address, first_y, first_x, height, y;
  logic [BITS-1:0] planes, outer_rows, inner_rows, inner_columns, plane_step;
  logic [BITS-1:0] outer_row_step, inner_row_step, outer_y_step, inner_y_step;
  logic [BITS-1:0] outer_x_step, inner_x_step;
  assign {first_address, planes, outer_rows, outer_columns, inner_rows, inner_columns, plane_step,
          outer_row_step, inner_row_step, outer_y_step, inner_y_step, outer_x_step, inner_x_step,
          first_y, first_x, height, width} = walk;

  wire [5*BITS-1:0] counts = {inner_columns, inner_rows, outer_columns, outer_rows, planes};
  logic [4:0] last, moves;  // moves: the loop steps, or starts again

  for (genvar i = 0; i < 5; i++) begin : g_loop
    wire  [BITS-1:0] count = counts[i*BITS+:BITS];
    logic [BITS-1:0] left;
    assign ends[i]  = &last[4:i];
    assign moves[i] = &(last | 5'((2 << i) - 1));
    always_ff @(posedge clk) begin
      if (start || (step && ends[i])) {left, last[i]} <= {count, count == 1};
      else if (step && moves[i]) {left, last[i]} <= {left - 1'b1, left == 2};
    end
  end

  // Where the present turn of each outer loop began.
  logic [BITS-1:0] plane_address, row_address, column_address, line_address, outer_y, outer_x;
  wire [BITS-1:0] next_address =
      (!last[4] ? address : !last[3] ? line_address : !last[2] ? column_address :
       !last[1] ? row_address : plane_address) +
      (!last[4] ? inner_x_step : !last[3] ? inner_row_step : !last[2] ? outer_x_step :
       !last[1] ? outer_row_step : plane_step);
  wire [BITS-1:0] new_address = start ? first_address : next_address;
  wire [BITS-1:0] new_outer_y = start || ends[1] ? first_y : ends[2] ? outer_y + outer_y_step : outer_y;
  wire [BITS-1:0] new_outer_x = start || ends[2] ? first_x : ends[3] ? outer_x + outer_x_step : outer_x;

  always_ff @(posedge clk) begin
    if (start || step) begin
      address <= new_address;
      if (start || ends[4]) line_address <= new_address;
      if (start || ends[3]) column_address <= new_address;
      if (start || ends[2]) row_address <= new_address;
      if (start || ends[1]) plane_address <= new_address;
      {outer_y, outer_x} <= {new_outer_y, new_outer_x};
      if (start || ends[4]) y <= start || ends[3] ? new_outer_y : y + inner_y_step;
      x <= start || ends[4] ? new_outer_x : x + inner_x_step;
    end
    active <= rst_n && (start || (active && !(step && ends[0])));
  end
  assign row_inside = y < height;  // a negative y is a large number here

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if (start) begin
      loops_are_not_empty: assert (
          planes != 0 && outer_rows != 0 && outer_columns != 0 && inner_rows != 0 && inner_columns != 0
      ) else $error("Each loop of a walk must have at least one step.");
    end
    if (step) begin
      steps_only_while_active: assert (active && !start) else $error("A walk must be started first.");
    end
  end
`endif
endmodule
