// The course of a batch: the program's check if it needs one, then a run for each image.
// The first error ends it.
module wf_array_batch #(
    parameter int BYTE_BITS = 2
) (
    input  logic        clk,
    input  logic        rst_n,
    // The registers.
    input  logic        start,
    output logic        finished,
    input  logic        reset_request,
    output logic        resetting,
    input  logic [31:0] batch_size,
    input  logic [63:0] image_address,
    input  logic [63:0] result_address,
    input  logic [31:0] image_stride,
    input  logic [31:0] result_stride,
    input  logic [31:0] program_address,
    input  logic [31:0] instruction_words,
    input  logic [31:0] program_words,
    input  logic        program_changed,
    output logic        checked,
    output logic [31:0] images_done,
    output logic [63:0] cycles,
    output logic [31:0] errors,
    // The check.
    output logic        check,
    input  logic        checking,
    input  logic        sound,
    input  logic        check_error,
    // The core.
    output logic        launch,
    output logic [31:0] image,
    output logic [31:0] result,
    input  logic        busy,
    input  logic        read_error,
    input  logic        write_error
);
  localparam logic [2:0] IDLE = 0, CHECK = 1, CHECKING = 2, BETWEEN = 3, LAUNCH = 4, RUNNING = 5;

  logic [2:0] state;
  logic [31:0] left;  // images
  logic misplaced, hollow;  // a cycle behind the registers, which is sooner than a start can come

  assign check  = state == CHECK;
  assign launch = state == LAUNCH;
  wire [BYTE_BITS-1:0] low_bits = BYTE_BITS'(image_address[31:0] | result_address[31:0] |
      program_address | image_stride | result_stride);

  always_ff @(posedge clk) begin
    misplaced <= low_bits != '0 || image_address[63:32] != '0 || result_address[63:32] != '0
        || result_address[31:0] == '0 && batch_size != '0;
    hollow <= instruction_words == '0 || instruction_words[31:24] != '0
        || instruction_words > program_words || program_words[31:32-BYTE_BITS] != '0;
    finished <= 1'b0;
    if (state != IDLE) cycles <= cycles + 1'b1;

    case (state)
      IDLE:
      if (start && !finished) begin
        {left, image, result} <= {batch_size, image_address[31:0], result_address[31:0]};
        {images_done, cycles} <= '0;
        errors <= 32'(misplaced) << wf_shell_pkg::ERRORS_ALIGNMENT
            | 32'(hollow) << wf_shell_pkg::ERRORS_WEIGHTS;
        state <= checked || misplaced || hollow ? BETWEEN : CHECK;
      end
      CHECK: state <= CHECKING;
      CHECKING:
      if (!checking) begin
        checked <= sound;
        errors[wf_shell_pkg::ERRORS_READ] <= check_error;
        errors[wf_shell_pkg::ERRORS_WEIGHTS] <= !sound;
        state <= BETWEEN;
      end
      BETWEEN:
      if (errors != '0 || left == '0) {state, finished} <= {IDLE, 1'b1};
      else state <= LAUNCH;
      LAUNCH: state <= RUNNING;
      default:
      if (!busy) begin
        errors[wf_shell_pkg::ERRORS_READ] <= read_error;
        errors[wf_shell_pkg::ERRORS_WRITE] <= write_error;
        if (!read_error && !write_error) images_done <= images_done + 1'b1;
        {left, image, result} <= {left - 1'b1, image + image_stride, result + result_stride};
        state <= BETWEEN;
      end
    endcase
    if (program_changed) checked <= 1'b0;

    // A reset lasts until the bus has answered all that was asked of it.
    if (state == IDLE && !busy && !checking) resetting <= 1'b0;
    if (reset_request) resetting <= 1'b1;
    if (resetting || !rst_n) begin
      state <= IDLE;
      {finished, checked, images_done, cycles, errors} <= '0;
    end
    if (!rst_n) resetting <= 1'b0;
  end

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n && launch) begin
    runs_only_a_checked_program: assert (checked && !busy)
      else $error("A run may start only on an idle core, and with a checked program.");
  end
`endif
endmodule
